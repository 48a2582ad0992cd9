import { named } from '../../../sql/select.js';
import { identifier, join, raw, type Sql, sql } from '../../../sql/sql.js';
import { asText, cell, tidyMany } from '../cells.js';
import { castable, castTo, isLost, keepsNumberType, type Typed, type Typing } from '../typing/column-typing.js';
import { CURRENCY } from '../typing/numbers.js';
import type { TextFile } from '../typing/type-columns.js';

/** In each row with values that did not fit: the texts of those, by their place. */
export const STRAYS = identifier('stray values of the file');
export const EXTRA = identifier('no data of the file');

/** What the first rows of a column show beside its values. It is worth looking out for only where it is met. */
export interface Habits {
  readonly isUntidy: boolean;
  readonly hasMissing: boolean;
}

// Each stage is a select of its own, since the engine does not share work among the branches of a case.
const STAGES = ['text', 'guess', 'value', 'stray'] as const;
type Stage = (typeof STAGES)[number];

/** How one column is read in a single pass. */
export interface Guard extends Partial<Record<Stage, Sql>> {
  readonly typing: Typing;
  readonly output: Sql;
  /** Whether its values and strays together still say all that its text did. */
  readonly keepsText: boolean;
}

function of(stage: Stage, place: number): Sql {
  return raw(`${stage}${place}`);
}

/** Types marked rows as their first ones suggest. A value that might call for another typing is left null, and is a stray. */
export function guardedRows(rows: Sql, names: readonly string[], guards: readonly Guard[]): Sql {
  const staged = STAGES.reduce((from, stage) => {
    const added = guards.flatMap((it, place) => (it[stage] ? sql`${it[stage]} as ${of(stage, place)}` : []));
    return added.length > 0 ? sql`(select *, ${added} from ${from})` : from;
  }, rows);
  const strays = guards.map((it, place) => (it.stray ? of('stray', place) : raw('null')));
  const hasStrays = guards.flatMap((it, place) => (it.stray ? sql`${of('stray', place)} is not null` : []));
  return sql`
    select ${guards.map(({ output }, place) => named(output, names[place] ?? ''))},
      case when (${join([...hasStrays, false], ' or ')}) and extra is null then cast([${strays}] as varchar[]) end as ${STRAYS},
      extra as ${EXTRA}
    from ${staged}`;
}

export function guardFor(file: TextFile, typing: Typing, place: number, { isUntidy, hasMissing }: Habits): Guard {
  const written = cell(place);
  if (typing.kind === 'text') return { typing, output: asText(written, file.options, tidyMany), keepsText: true };
  if (typing.kind === 'empty')
    return {
      typing,
      stray: asText(written, file.options, tidyMany),
      output: raw('cast(null as varchar)'),
      keepsText: true,
    };

  const [text, guess, value] = [isUntidy ? of('text', place) : written, of('guess', place), of('value', place)];
  const { fit, type, isDeclared } = typing;
  const shortcut =
    isDeclared && fit?.spelling.type !== 'number' ? undefined : fit?.spelling.shortcut?.(text, type, fit.examples);
  // The user's own words for no value can be numbers, such as -999.
  const isValue = !file.options.nullValues?.length || sql`not ${file.isMissing(text)}`;
  const isNoValue = hasMissing ? sql`${text} = '' or ${file.isMissing(text)}` : sql`${text} = ''`;
  return {
    typing,
    ...(isUntidy && { text: tidyMany(written) }),
    guess: shortcut?.value ?? castable(typing, file, text),
    value: sql`case when ${isValue} and (${shortcut?.isRight(guess) ?? keepsTyping(file, typing, text, guess)}) then ${castTo(typing, guess)} end`,
    stray: sql`case when ${value} is null and not (${isNoValue}) then ${text} end`,
    output: value,
    keepsText: Boolean(shortcut?.keepsText) && !hasMissing && !(isUntidy && file.options.likeDbt),
  };
}

function keepsTyping({ options }: TextFile, typed: Typed, text: Sql, digits: Sql): Sql {
  const { fit, isDeclared } = typed;
  const isHeld = isDeclared
    ? sql`not ${isLost(typed, digits)}`
    : fit?.spelling.type !== 'number' || keepsNumberType(typed, options, digits);
  if (fit?.spelling.type !== 'number' || fit.spelling.isPlain) return sql`${isHeld}`;
  return sql`(${isHeld}) and regexp_extract(${text}, ${CURRENCY}) in (${['', ...fit.profile.currencies]})`;
}
