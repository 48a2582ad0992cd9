import { textOf } from '../../compiler/rows/fact-rows.js';
import { suggest } from '../../diagnostics/nearest-name.js';
import type { Located } from '../../diagnostics/place.js';
import type { FactDefinition, JoinDefinition } from '../../project/definitions.js';
import { type Column, keyKind } from '../../sql/column-type.js';
import { identifier, type Sql, sameName, sql } from '../../sql/sql.js';
import type { Workshop } from '../workshop.js';
import { aliased, columnNamed, type FactScope, type JoinedTable, noSuchColumn, type ScopeTable } from './fact-scope.js';
import { joinUnique, type KeyedJoin } from './join-unique.js';
import { joinVersions } from './join-versions.js';

/** The table of a seed, source or model, or undefined if it is unknown or could not be built. */
export type TableFinder = (name: Located) => Promise<ScopeTable | undefined>;

interface Side {
  readonly table: ScopeTable;
  readonly column: Column;
}

export async function bindJoins(
  workshop: Workshop,
  fact: FactDefinition,
  findTable: TableFinder,
): Promise<FactScope | undefined> {
  const { problems } = workshop;
  const own = fact.model && (await findTable(fact.model));
  const joins: JoinedTable[] = [];
  const brokenAliases: string[] = [];
  for (const definition of fact.joins) {
    const { model, from } = definition;
    const table = model && (await findTable(model));
    if (!model || !own) continue;
    const alias = definition.alias?.text ?? table?.alias ?? model.text;
    const earlier = [own, ...joins];
    const parent = from ? earlier.find((it) => sameName(it.alias, from.text)) : own;
    let joined: JoinedTable | undefined;
    if (earlier.some((it) => sameName(it.alias, alias))) {
      problems.add(
        (definition.alias ?? model).placeOf(),
        `The fact already reads a table named "${alias}".`,
        'Give this join another name with "as".',
      );
    } else if (from && !parent && !brokenAliases.includes(from.text)) {
      problems.add(
        from.placeOf(),
        `No earlier join is named "${from.text}".`,
        suggest(
          from.text,
          earlier.map((it) => it.alias),
        ),
      );
    } else if (table && parent) {
      const target = { ...table, alias };
      const pairs = await bindKeys(workshop, definition, model, parent, target);
      const found = pairs && { definition, model, parent, table: target, pairs };
      const isVersioned = definition.validFrom ?? definition.validTo ?? definition.validThrough;
      if (found && isVersioned) joined = await joinVersions(workshop, fact, { own, joins, brokenAliases }, found);
      else if (found) joined = await joinUnique(workshop, found);
    }
    if (joined) joins.push(joined);
    else brokenAliases.push(alias);
  }
  return own && { own, joins, brokenAliases };
}

async function bindKeys(
  workshop: Workshop,
  definition: JoinDefinition,
  model: Located,
  parent: ScopeTable,
  table: ScopeTable,
): Promise<KeyedJoin['pairs'] | undefined> {
  const { problems } = workshop;
  if (definition.keys.length === 0) {
    return problems.add(
      model.placeOf(),
      'A join needs "keys".',
      'Map each column to the one it matches: keys: { customer_id: id }.',
    );
  }
  const sideOf = (owner: ScopeTable, name: Located): Side | undefined => {
    const column = columnNamed(owner, name.text);
    return column ? { table: owner, column } : problems.add(name.placeOf(), ...noSuchColumn(owner, name.text));
  };
  const pairs: [Sql, Sql][] = [];
  for (const key of definition.keys) {
    const [left, right] = [sideOf(parent, key.left), sideOf(table, key.right)];
    const pair = left && right && (await comparable(workshop, key.left, left, right));
    if (pair) pairs.push(pair);
  }
  return pairs.length < definition.keys.length ? undefined : pairs;
}

function qualified({ table, column }: Side): Sql {
  return identifier(table.alias, column.name);
}

/**
 * One file's ids can be all digits while another's are not. Left to itself the engine would read the text
 * as numbers, and then fail on `A1` or match 7 to both `7` and `007`, so such keys are compared as text.
 */
async function comparable(
  { database, problems }: Workshop,
  key: Located,
  left: Side,
  right: Side,
): Promise<[Sql, Sql] | undefined> {
  const kindOf = ({ column }: Side): string => keyKind(column.type);
  if (kindOf(left) === kindOf(right)) return [qualified(left), qualified(right)];
  const [text, other] = kindOf(left) === 'text' ? [left, right] : [right, left];
  const describe = (side: Side): string => `${side.table.alias}.${side.column.name} (${side.column.type.name})`;
  if (kindOf(text) !== 'text') {
    return problems.add(
      key.placeOf(),
      `${describe(left)} cannot be matched with ${describe(right)}.`,
      'Cast one in a model.',
    );
  }
  const asText = (side: Side): Sql => textOf(qualified(side), side.column.type);
  const [lookalike] = await database.rows<{ text: string }>(sql`
    select ${asText(text)} as text from ${aliased(text.table)}
    where regexp_matches(${asText(text)}, '^0[0-9]+$') and ltrim(${asText(text)}, '0') in (select ${asText(other)} from ${aliased(other.table)})
    limit 1`);
  if (!lookalike) return [asText(left), asText(right)];
  const message = `${describe(text)} has "${lookalike.text}", and ${describe(other)} has it without the leading zeros.`;
  return problems.add(
    key.placeOf(),
    message,
    'Whether they match is ambiguous. Give both columns one type, with column_types or in a model.',
  );
}
