import type { AdHocFormula } from '../catalog/ad-hoc-formulas.js';
import type { AskedGrain } from '../catalog/grain.js';

/** Null and undefined both mean that a part was not given. */
export type Optional<Value> = Value | null | undefined;

/** Keeps the values of a dimension that pass all its tests, and whatever any filter in `or` keeps. */
export interface Filter {
  readonly dimension: string;
  /** A null stands for the null slice. */
  readonly in?: Optional<readonly Optional<string>[]>;
  readonly notIn?: Optional<readonly Optional<string>[]>;
  /** In any letter case. */
  readonly contains?: Optional<string>;
  readonly gt?: Optional<string>;
  readonly gte?: Optional<string>;
  readonly lt?: Optional<string>;
  readonly lte?: Optional<string>;
  readonly or?: Optional<readonly Filter[]>;
}

/** Sorts slices by a metric over all the periods asked for, or by a dimension. */
export interface Order {
  readonly metric?: Optional<string>;
  readonly dimension?: Optional<string>;
  /** By default metrics fall and dimensions rise. */
  readonly direction?: Optional<'asc' | 'desc'>;
}

/** Which cells a question is about. */
export interface View {
  /** `month` by default. */
  readonly grain?: Optional<AskedGrain>;
  /** Dimensions to slice by. */
  readonly by?: Optional<readonly string[]>;
  /** All must hold. */
  readonly where?: Optional<readonly Filter[]>;
  /** The first day of the range, as YYYY-MM-DD. */
  readonly from?: Optional<string>;
  /** The last day of the range, as YYYY-MM-DD. */
  readonly to?: Optional<string>;
}

/** What every interface asks. */
export interface Question extends View {
  readonly metrics: readonly string[];
  /** Answered after `metrics`, unless `metrics` names them. */
  readonly formulas?: Optional<readonly AdHocFormula[]>;
}

export interface SeriesQuestion extends Question {
  readonly orderBy?: Optional<readonly Order[]>;
  /** Keeps this many slices: the first by `orderBy`, or the largest by the first metric. */
  readonly top?: Optional<number>;
  /** Whether the slices that `top` leaves out come as one more. True by default. */
  readonly other?: Optional<boolean>;
  readonly compare?: Optional<'previous_period' | 'previous_year'>;
}

const DAYS_IN_MONTH = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

export function isIsoDate(text: unknown): text is string {
  const parts = typeof text === 'string' && /^(\d{4})-(\d\d)-(\d\d)$/.exec(text);
  if (!parts) return false;
  const [year, month, day] = [Number(parts[1]), Number(parts[2]), Number(parts[3])];
  const isLeapDay = month === 2 && day === 29 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  return year > 0 && (isLeapDay || (day >= 1 && day <= (DAYS_IN_MONTH[month - 1] ?? 0)));
}
