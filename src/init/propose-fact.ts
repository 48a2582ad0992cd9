import { MetricubeError } from '../diagnostics/metricube-error.js';
import type { Item } from '../project/yaml-text.js';
import { chooseAnchor, DATED } from './choose-anchor.js';
import { type Role, roleOf } from './column-role.js';
import { uniqueNames } from './names.js';
import type { Survey, SurveyedColumn } from './survey.js';

export interface Proposal {
  readonly fact: { readonly item: Item; readonly anchorDate: string; readonly dimensions: readonly string[] };
  readonly metrics: readonly Item[];
  /** Such as which columns nothing uses. */
  readonly remarks: readonly string[];
}

/** Distinct counts, and slices with many values, are what makes a build slow. */
const MOST = { dimension: 30, entity: 2, detail: 3, amount: 20, level: 20, unused: 0 } satisfies Record<Role, number>;
const BUILT = { slices: 8, values: 100 };
const MAIN_AMOUNT = /revenue|sales|amount|total|umsatz|betrag/;

export function proposeFact(name: string, { columns, rowCount }: Survey): Proposal {
  const anchor = chooseAnchor(columns);
  if (!anchor) throw noDates(columns, rowCount);
  const used = new Set(anchor.columns);
  const take = (role: Role): SurveyedColumn[] => {
    const taken = columns.filter((it) => !used.has(it) && roleOf(it) === role).slice(0, MOST[role]);
    for (const column of taken) used.add(column);
    return taken;
  };
  const unique = uniqueNames();
  const dimensions = take('dimension').map((column) => ({ ...column, name: unique(column.name) }));
  const details = take('detail').map((column) => ({ ...column, name: unique(column.name) }));
  const built = dimensions.filter(({ distinct }) => distinct <= BUILT.values).slice(0, BUILT.slices);
  const keys = {
    name,
    model: name,
    anchor_date: anchor.expr,
    dimensions: asMap(dimensions),
    details: asMap(details),
    grains: anchor.grains,
    slices: built.length < dimensions.length ? built.map((it) => [it.name]) : undefined,
  };

  const base = (wanted: string, label: string, agg: string, expr?: string): Item => ({
    keys: {
      name: unique(wanted),
      label,
      fact: name,
      agg,
      expr,
      format: agg.startsWith('count') ? 'integer' : undefined,
    },
    comments: [],
  });
  const of = (word: string, agg: string, { name: own, header, expr }: SurveyedColumn): Item =>
    own.split('_').includes(word.toLowerCase())
      ? base(own, header, agg, expr)
      : base(`${word.toLowerCase()}_${own}`, `${word} ${header.replaceAll('_', ' ')}`, agg, expr);
  const [amounts, levels] = [take('amount'), take('level')];
  const main = amounts.find((it) => MAIN_AMOUNT.test(it.name));
  const [price, quantity] = [
    levels.find((it) => /price|preis/.test(it.name)),
    amounts.find((it) => /quantity|qty|units|menge/.test(it.name)),
  ];
  const sums = [
    ...(price && quantity && !main ? [base('revenue', 'Revenue', 'sum', `${price.expr} * ${quantity.expr}`)] : []),
    ...[...new Set(main ? [main, ...amounts] : amounts)].map((it) => of('Total', 'sum', it)),
  ];
  const metrics = [
    ...sums,
    base('row_count', 'Rows', 'count'),
    ...take('entity').map((it) => of('Distinct', 'count_distinct', it)),
    ...[...amounts, ...levels].map((it) => of('Average', 'avg', it)),
  ];
  const lead = metrics[0]?.keys.name;
  const growth = { name: unique(`${lead}_growth`), formula: `${lead} / prior(${lead}) - 1`, format: 'percent' };
  const currency = dimensions.find((it) => /currency/.test(it.name) && it.distinct > 1);
  const warnings = currency
    ? [`The amounts may be in several currencies, and then add up only by ${currency.name}.`]
    : [];
  return {
    fact: { item: { keys, comments: [] }, anchorDate: anchor.expr, dimensions: dimensions.map((it) => it.name) },
    metrics: [...metrics, { keys: growth, comments: [] }],
    remarks: [...warnings, ...describeUnused(columns.filter((it) => !used.has(it)))],
  };
}

function asMap(columns: readonly SurveyedColumn[]): Record<string, unknown> | undefined {
  const entries = columns.map(({ name, header, expr }) => [
    name,
    /^[\w ]+$/.test(header) ? expr : { expr, label: header },
  ]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function describeUnused(columns: readonly SurveyedColumn[]): string[] {
  const spoilt = columns.filter(({ type, stray }) => type.family === 'text' && stray !== null);
  const others = columns.filter((it) => !spoilt.includes(it)).map(({ header }) => JSON.stringify(header));
  return [
    ...spoilt.map(
      ({ header, stray }) =>
        `${JSON.stringify(header)} is not used: it is text, because of values such as ${JSON.stringify(stray?.slice(0, 60))}.`,
    ),
    ...(others.length > 0 ? [`Not used: ${others.join(', ')}.`] : []),
  ];
}

function noDates(columns: readonly SurveyedColumn[], rowCount: number): MetricubeError {
  if (rowCount === 0) return new MetricubeError('INVALID_ARGUMENT', 'The file has no rows to learn from.');
  const near = columns.find(({ name, filled }) => DATED.test(name) && filled > 0);
  const values =
    near &&
    [...new Set([near.stray, near.least, near.most])].flatMap((it) => (it ? JSON.stringify(it.slice(0, 60)) : []));
  const hint = near
    ? `${JSON.stringify(near.header)} holds values such as ${values?.join(', ')}. Write them all as dates, in one way.`
    : `Its columns are ${columns.map(({ header }) => JSON.stringify(header)).join(', ')}.`;
  return new MetricubeError(
    'INVALID_ARGUMENT',
    'Metrics need dated rows, and no column of the file holds only dates.',
    hint,
  );
}
