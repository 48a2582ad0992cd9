import type { FactDefinition } from '../../project/definitions.js';
import { identifier, join, raw, type Sql, sql } from '../../sql/sql.js';
import { asSqlError } from '../../warehouse/sql-error.js';
import type { Workshop } from '../workshop.js';
import { binderFor } from './expect-type.js';
import { aliased, type FactScope, type JoinedTable } from './fact-scope.js';
import { AT_MOST_ONE, allGiven, examplesOf, type KeyedJoin } from './join-unique.js';
import { keepTable } from './keep-rows.js';

const SINCE = identifier('valid since');
const UNTIL = identifier('valid until');
const NEXT = identifier('next version');

/** Joins each fact row to the version of its key that was valid at its anchor date. */
export async function joinVersions(
  workshop: Workshop,
  fact: FactDefinition,
  earlier: FactScope,
  keyed: KeyedJoin,
): Promise<JoinedTable | undefined> {
  const { problems } = workshop;
  const { definition, model, parent, table, pairs } = keyed;
  const { validFrom, validTo, validThrough } = definition;
  if (!validFrom) return problems.add(model.placeOf(), 'A join with an end of validity needs "valid_from".');
  if (validTo && validThrough)
    return problems.add(validThrough.placeOf(), 'A join takes "valid_to" or "valid_through", not both.');

  const bind = binderFor(workshop, { own: table, joins: [], brokenAliases: [] });
  const anchor = await binderFor(workshop, earlier)(fact.anchorDate, '"anchor_date"', 'date');
  const start = await bind(validFrom, '"valid_from"', 'date');
  const end = await bind(validTo ?? validThrough, validTo ? '"valid_to"' : '"valid_through"', 'date');
  if (!anchor || !start || ((validTo ?? validThrough) && !end)) return undefined;
  if (validThrough && end?.type.family !== 'date') {
    return problems.add(
      validThrough.placeOf(),
      '"valid_through" must be a date: the last valid day.',
      'For a time, use "valid_to".',
    );
  }

  const type = raw([anchor, start, end].some((it) => it?.type.family === 'instant') ? 'timestamptz' : 'timestamp');
  const matches = pairs.map((_, index) => identifier(`match ${index + 1}`));
  const versions = sql`(
    select *, lead(${SINCE}) over (partition by ${matches} order by ${SINCE}) as ${NEXT} from (
      select *, ${pairs.map(([, right], index) => sql`${right} as ${matches[index] as Sql}`)},
        coalesce(cast(${start.sql} as ${type}), '-infinity') as ${SINCE},
        cast(${!end ? null : validThrough ? sql`${end.sql} + 1` : end.sql} as ${type}) as ${UNTIL}
      from ${aliased(table)})
    where ${allGiven(matches)} and ${SINCE} is distinct from ${UNTIL})`;
  try {
    if (!(await areSound(workshop, keyed, versions, matches, end !== undefined))) return undefined;
    // A row of nulls starts wherever a version ends with none to follow, so the latest row to have started is always right.
    const stored = await keepTable(
      workshop,
      `${fact.name.text} ${table.alias} versions`,
      sql`
      select * exclude (${UNTIL}, ${NEXT}) from ${versions}
      union all by name
      select ${matches}, ${UNTIL} as ${SINCE} from ${versions} where ${UNTIL} is distinct from ${NEXT} and ${UNTIL} is not null`,
    );
    const column = (name: Sql): Sql => sql`${identifier(table.alias)}.${name}`;
    // The join comes before the fact's "where", which may be there to leave out dates that cannot be read.
    const moment = anchor.isColumn || anchor.canChange ? anchor.sql : sql`try(${anchor.sql})`;
    const on = [
      ...pairs.map(([left], index) => sql`${left} = ${column(matches[index] as Sql)}`),
      sql`cast(${moment} as ${type}) >= ${column(SINCE)}`,
    ];
    return { ...table, stored, isAsOf: true, on: join(on, ' and '), needs: [parent.alias, ...anchor.tables] };
  } catch (error) {
    return problems.add(
      validFrom.placeOf(),
      `The validity of a row cannot be worked out: ${asSqlError(error).parts[0]}`,
    );
  }
}

async function areSound(
  workshop: Workshop,
  { definition, model }: KeyedJoin,
  versions: Sql,
  matches: readonly Sql[],
  hasEnd: boolean,
): Promise<boolean> {
  const { database, problems } = workshop;
  const before = problems.count;
  const shown = (moment: Sql): Sql =>
    sql`coalesce(regexp_replace(cast(${moment} as varchar), ' 00:00:00.*', ''), 'no end')`;
  const examples = (where: Sql, more: Sql): Promise<string | undefined> =>
    examplesOf(
      workshop,
      sql`select concat_ws(', ', ${matches}) || ' (from ' || ${shown(SINCE)} || ${more} || ')' as example from ${versions} where ${where}`,
    );
  const ending = hasEnd ? sql`' until ' || ${shown(UNTIL)}` : sql`''`;

  const backwards = await examples(sql`${UNTIL} < ${SINCE}`, ending);
  if (backwards) problems.add(model.placeOf(), `Versions in "${model.text}" end before they start: ${backwards}.`);
  const overlaps = await examples(
    hasEnd ? sql`${NEXT} < coalesce(${UNTIL}, 'infinity')` : sql`${NEXT} = ${SINCE}`,
    sql`${ending} || ', and another from ' || ${shown(NEXT)}`,
  );
  if (overlaps) {
    const hint = definition.validThrough
      ? `${AT_MOST_ONE} If the end is the first day that is not valid, use "valid_to".`
      : AT_MOST_ONE;
    problems.add(model.placeOf(), `Versions overlap in "${model.text}": ${overlaps}.`, hint);
  }
  // Read as an exclusive end, a last valid day would drop that day's rows into the null slice.
  const { isInclusive } = await database.row<{ isInclusive: boolean | null }>(sql`
    select bool_or(${NEXT} = ${UNTIL} + interval 1 day) and not bool_or(${NEXT} = ${UNTIL}) as "isInclusive" from ${versions}`);
  if (definition.validTo && isInclusive) {
    const hint = '"valid_to" is the first moment that is not valid. For the last day that is, use "valid_through".';
    problems.add(
      definition.validTo.placeOf(),
      `Versions in "${model.text}" end a day before the next ones start.`,
      hint,
    );
  }
  return problems.count === before;
}
