import { bracketed, type RowSql } from '../expressions.js';
import { attempt, LeftOut } from '../findings.js';
import type { Dimension, Entity, SemanticModel } from '../read/manifest.js';
import { type Graph, type Join, joinsFrom } from './joins.js';

/** A dimension or entity, as the rows of one semantic model reach it. */
export interface Field {
  readonly path: readonly string[];
  readonly element: Dimension | Entity;
  readonly join: Join | undefined;
  readonly sql: RowSql;
  /** Whether it is a longer name for a field that the model has anyway. */
  readonly isDetour: boolean;
}

export interface Reach {
  readonly joins: readonly Join[];
  /** By MetricFlow's name for each, such as `order__customer__region`. */
  readonly fields: ReadonlyMap<string, Field | LeftOut>;
}

/** The entities that stand for a model's own rows, the primary one first. */
export function keysOf({ entities, primaryEntity, name }: SemanticModel): string[] {
  const ofType = (...types: string[]): string[] => entities.flatMap((it) => (types.includes(it.type) ? it.name : []));
  const keys = new Set([
    ...ofType('primary'),
    ...(primaryEntity ? [primaryEntity] : []),
    ...ofType('unique', 'natural'),
  ]);
  return keys.size > 0 ? [...keys] : [name];
}

export function reachOf(graph: Graph, own: SemanticModel): Reach {
  const joins = joinsFrom(graph, own);
  const fields = new Map<string, Field | LeftOut>();

  function add(path: readonly string[], element: Dimension | Entity, join: Join | undefined, isDetour: boolean): void {
    if (path.includes(element.name) && element.kind === 'entity') return;
    const name = [...path, element.name].join('__');
    const sql = element.flaw ?? attempt(() => graph.expressions.onRow(element.expr, join?.alias));
    const earlier = fields.get(name);
    if (sql instanceof LeftOut) graph.findings.leftOut(element.place, `${element.kind} "${element.name}"`, sql);
    if (!earlier) {
      const missing = new LeftOut(`It reads "${name}", which is left out.`);
      fields.set(name, sql instanceof LeftOut ? missing : { path, element, join, sql, isDetour });
    } else if (join && !isDetour && !(earlier instanceof LeftOut) && earlier.join?.path.length === join.path.length) {
      const why = `"${name}" is ambiguous: more than one semantic model leads to it.`;
      graph.findings.leftOut(element.place, `${element.kind} "${element.name}" for "${own.name}"`, why);
      fields.set(name, new LeftOut(why));
    }
  }

  // Fewer joins come first, and keep a name that more joins would also lead to.
  const keys = keysOf(own);
  for (const key of keys) for (const it of own.dimensions) add([key], it, undefined, key !== keys[0]);
  for (const entity of own.entities) {
    add([], entity, undefined, false);
    for (const key of keys) add([key], entity, undefined, true);
  }
  for (const join of joins) {
    for (const element of [...join.model.dimensions, ...join.model.entities]) {
      add(join.path, element, join, false);
      const detours = join.from ? [] : keys.filter((key) => !join.path.includes(key));
      for (const key of detours) add([key, ...join.path], element, join, true);
    }
  }
  return { joins, fields };
}

/** A time is cut to a grain, by default to its own granularity. Anything else stays as it is. */
export function cutTo({ element, sql }: Pick<Field, 'element' | 'sql'>, grain?: string): RowSql {
  // MetricFlow leaves the ends of a version as they are.
  const own = element.kind === 'dimension' && !element.validity && element.granularity;
  const unit = grain ?? own;
  if (!unit) return sql;
  const time = bracketed({ ...sql, isCompound: false });
  if (unit === 'day' && /^cast\(\S+ as date\)$/i.test(time)) return sql;
  const cut = unit === 'day' ? time : `date_trunc('${unit}', ${time})`;
  return { text: /second|minute|hour/.test(unit) ? cut : `cast(${cut} as date)`, isCompound: false };
}
