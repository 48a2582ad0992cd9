import { GRAINS, isGrain } from '../../catalog/grain.js';
import type { Item } from '../../project/yaml-text.js';
import { DIFFERENCES } from '../differences.js';
import { cutTo, type Field } from '../facts/fields.js';
import { type Join, tableOf } from '../facts/joins.js';
import { attempt, type Findings, LeftOut } from '../findings.js';
import type { Fact } from '../metrics/terms.js';
import { checkName } from '../metrics/translate-metrics.js';
import type { Dimension } from '../read/manifest.js';

export interface NamedFact {
  readonly fact: Fact;
  readonly name: string;
  readonly dimensions: ReadonlyMap<string, Field>;
  /** The aliases of the joins that filters read. */
  readonly filtered: readonly string[];
}

/** The data is not read, so only a name can tell that a dimension has few values and is cheap to build ahead. */
const FEW_VALUES = /^(is|has)_|(^|_)(type|status|category|segment|tier|plan|channel|region|country|platform|method)$/;
const MOST_SLICES = 8;
const MAY_REPEAT =
  'The join does not match all its partitions, so its key may repeat. If it never does, add the join by hand.';

export function factItem({ fact, name, dimensions: all, filtered }: NamedFact, findings: Findings): Item {
  const { model, time, reach } = fact;
  const dimensions = [...all].filter(([dimension, { element }]) => {
    const flaw = attempt(() => checkName({ name: dimension, place: element.place }, 'dimension'));
    if (flaw instanceof LeftOut) findings.leftOut(element.place, `${element.kind} "${element.name}"`, flaw);
    return !flaw;
  });
  const needed = new Set(
    [...dimensions.map(([, { join }]) => join), ...reach.joins.filter(({ alias }) => filtered.includes(alias))].flatMap(
      (join) => [join, join?.from],
    ),
  );
  const joins = reach.joins.filter((join) => needed.has(join));
  for (const { model: joined } of reach.joins.filter((it) => it.mayRepeat && all.size > 0)) {
    findings.leftOut(joined.place, `the dimensions of "${joined.name}" for "${model.name}"`, MAY_REPEAT);
  }

  const grain = (time.element as Dimension).granularity ?? 'day';
  const isCoarse = isGrain(grain) && grain !== 'day';
  // MetricFlow compares whole days with versions and with conversions, and takes a week's month from each row's date.
  const anchor = isGrain(grain) ? cutTo(time, grain === 'week' ? 'day' : grain) : time.sql;
  const comments = joins.flatMap(({ model: joined, differences }) => {
    for (const why of differences)
      findings.differs(joined.place, `the join from "${model.name}" to "${joined.name}"`, why);
    return differences.map((why) => `Differs in the join to ${joined.relation}: ${why}`);
  });
  if (isCoarse) {
    findings.differs(time.element.place, `dimension "${time.element.name}"`, DIFFERENCES.coarseDates(grain));
    comments.push(`Differs: ${DIFFERENCES.coarseDates(grain)}`);
  }
  const slices = dimensions
    .filter(([, { element }]) => element.kind === 'dimension' && !element.granularity && FEW_VALUES.test(element.name))
    .slice(0, MOST_SLICES);
  const keys = {
    name,
    label: model.label,
    description: model.description,
    model: model.relation,
    anchor_date: anchor.text,
    where: fact.where,
    joins: joins.length > 0 ? joins.map(joinKeys) : undefined,
    dimensions:
      dimensions.length > 0 ? new Map(dimensions.map(([it, field]) => [it, dimensionKeys(field)])) : undefined,
    grains: isCoarse ? GRAINS.slice(GRAINS.indexOf(grain)) : undefined,
    slices: dimensions.length > 0 ? slices.map(([dimension]) => [dimension]) : undefined,
  };
  return { keys, comments: [...new Set(comments)] };
}

function joinKeys({ model, alias, from, keys, validFrom, validTo }: Join): object {
  return {
    model: model.relation,
    as: alias === tableOf(model) ? undefined : alias,
    from: from?.alias,
    keys: new Map(keys),
    valid_from: validFrom,
    valid_to: validTo,
  };
}

function dimensionKeys(field: Field): object | string {
  const [{ text: expr }, { label, description }] = [cutTo(field), field.element];
  return (label ?? description) ? { expr, label, description } : expr;
}
