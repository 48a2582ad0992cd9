import { named } from '../../sql/select.js';
import { identifier, raw, type Sql, sql } from '../../sql/sql.js';
import { asText, cell, tidy } from './cells.js';
import { castable, castTo, isLost, type Typed, type Typing, WHOLE_DIGITS_OF_A_DOUBLE } from './typing/column-typing.js';
import { CURRENCY } from './typing/numbers.js';
import type { TextFile } from './typing/type-columns.js';

/** For each row with values that did not fit, all of those by their place. */
export const STRAYS = identifier('stray values of the file');
export const EXTRA = identifier('no data of the file');

/**
 * Types marked rows as their first ones suggest, in one pass. A value that could have changed its column's typing is
 * left null, and its text is kept in STRAYS.
 */
export function guardedRows(rows: Sql, file: TextFile, typings: readonly Typing[]): Sql {
  const columns = typings.map((typing, place) => stagesOf(file, typing, place));
  // Each stage is a select of its own, since the engine does not share work among the branches of a case.
  const staged = STAGES.reduce((from, stage) => {
    const added = columns.flatMap((it, place) => (it[stage] ? sql`${it[stage]} as ${of(stage, place)}` : []));
    return added.length > 0 ? sql`(select *, ${added} from ${from})` : from;
  }, rows);
  const strays = columns.map((it, place) => (it.stray ? of('stray', place) : raw('null')));
  return sql`
    select ${columns.map(({ value }, place) => named(value, file.names[place] ?? ''))},
      case when extra is null and coalesce(${strays}) is not null then cast([${strays}] as varchar[]) end as ${STRAYS}, extra as ${EXTRA}
    from ${staged}`;
}

const STAGES = ['guess', 'quick', 'text', 'castable', 'slow', 'stray'] as const;
type Stages = Partial<Record<(typeof STAGES)[number], Sql>> & { readonly value: Sql };

function of(stage: (typeof STAGES)[number], place: number): Sql {
  return raw(`${stage}${place}`);
}

function stagesOf(file: TextFile, typing: Typing, place: number): Stages {
  const written = cell(place);
  if (typing.kind === 'text') return { value: asText(written, file.options) };
  if (typing.kind === 'empty') return { stray: asText(written, file.options), value: raw('cast(null as varchar)') };
  const [guess, quick, text, digits, slow] = STAGES.map((stage) => of(stage, place)) as [Sql, Sql, Sql, Sql, Sql];
  const shortcut = typing.fit?.spelling.shortcut?.(written, raw(typing.type.name));
  const longWay = {
    castable: castable(typing, file, text),
    slow: sql`case when ${keepsTyping(file, typing, text, digits)} then ${castTo(typing, digits)} end`,
    stray: sql`case when ${slow} is not null then null when not ${file.isMissing(text)} then ${text} end`,
  };
  if (!shortcut) return { ...longWay, text: tidy(written), value: slow };
  return {
    ...longWay,
    guess: shortcut.value,
    quick: sql`case when ${shortcut.isRight(guess)} then ${guess} end`,
    text: sql`case when ${quick} is null then ${tidy(written)} end`,
    value: sql`coalesce(${quick}, ${slow})`,
  };
}

/** Beyond fitting the spelling and the type's range, what a value must meet to leave the type as it is. */
function keepsTyping({ options }: TextFile, typed: Typed, text: Sql, digits: Sql): Sql {
  const { fit, type, isDeclared } = typed;
  if (isDeclared) return sql`not ${isLost(typed, digits)}`;
  if (fit?.spelling.type !== 'number') return raw('true');
  const isHeld =
    type.family === 'exact'
      ? sql`strlen(split_part(${digits}, '.', 2)) <= ${type.scale} and not contains(lower(${digits}), 'e')`
      : options.likeDbt && !fit.profile.hasExponent
        ? sql`abs(${castTo(typed, digits)}) < 1e${WHOLE_DIGITS_OF_A_DOUBLE}`
        : raw('true');
  if (fit.spelling.isPlain) return isHeld;
  return sql`${isHeld} and regexp_extract(${text}, ${CURRENCY}) in (${['', ...fit.profile.currencies]})`;
}
