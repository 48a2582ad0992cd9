import type { Grain } from '../catalog/grain.js';

export interface Filter {
  readonly dimension: string;
  readonly in?: readonly (string | null | undefined)[] | null | undefined;
  readonly notIn?: readonly (string | null | undefined)[] | null | undefined;
}

/** What every interface asks. Null and undefined both mean that a part was not given. */
export interface Question {
  readonly metrics: readonly string[];
  /** `month` by default. `all` is not supported yet. */
  readonly grain?: Grain | 'all' | null | undefined;
  /** Dimensions to slice by. */
  readonly by?: readonly string[] | null | undefined;
  /** Not supported yet. */
  readonly where?: readonly Filter[] | null | undefined;
  /** The first day of the range, as YYYY-MM-DD. */
  readonly from?: string | null | undefined;
  /** The last day of the range, as YYYY-MM-DD. */
  readonly to?: string | null | undefined;
}

const DAYS_IN_MONTH = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

export function isIsoDate(text: unknown): text is string {
  const parts = typeof text === 'string' && /^(\d{4})-(\d\d)-(\d\d)$/.exec(text);
  if (!parts) return false;
  const [year, month, day] = [Number(parts[1]), Number(parts[2]), Number(parts[3])];
  const isLeapDay = month === 2 && day === 29 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  return isLeapDay || (day >= 1 && day <= (DAYS_IN_MONTH[month - 1] ?? 0));
}
