import { MetricubeError } from '../diagnostics/metricube-error.js';
import type { Located } from '../diagnostics/place.js';
import { Problems } from '../diagnostics/problems.js';
import { Catalog } from './catalog.js';
import { indexByName } from './names.js';
import { resolveFormulas } from './resolve-formulas.js';

/** A formula that exists for one question. */
export interface AdHocFormula {
  readonly name: string;
  readonly formula: string;
}

const MOST_FORMULAS = 100;
const LONGEST_FORMULA = 10_000;

/** The catalog with a caller's formulas. */
export function withFormulas(catalog: Catalog, formulas: readonly AdHocFormula[]): Catalog {
  if (formulas.length === 0) return catalog;
  if (formulas.length > MOST_FORMULAS || formulas.some(({ formula }) => formula.length > LONGEST_FORMULA)) {
    const message = `A question takes at most ${MOST_FORMULAS} formulas, of ${LONGEST_FORMULA.toLocaleString('en')} characters each.`;
    throw new MetricubeError('TOO_LARGE', message);
  }
  return extendCatalog(catalog, formulas);
}

/** The catalog with some more formulas, checked exactly as a project's are. */
export function extendCatalog(catalog: Catalog, formulas: readonly AdHocFormula[]): Catalog {
  const problems = new Problems();
  const taken = new Set(catalog.metrics.map(({ name }) => name.toLowerCase()));
  const written = formulas.map(({ name, formula }) => {
    const file = { path: name, text: formula.replace(/\s/g, ' ') };
    const located = (text: string): Located => ({ text, placeOf: (offset = 0) => ({ file, offset }) });
    if (taken.has(name.toLowerCase()))
      throw new MetricubeError('INVALID_FORMULA', `The name "${name}" is taken. Give the formula another.`);
    taken.add(name.toLowerCase());
    return {
      name: located(name),
      formula: located(file.text),
      label: undefined,
      description: undefined,
      format: undefined,
    };
  });
  const resolved = new Map(catalog.metrics.map((metric) => [metric.name, metric]));
  resolveFormulas(indexByName(written, 'formula', problems), resolved, true, problems);
  const { first } = problems;
  if (first)
    throw new MetricubeError(
      'INVALID_FORMULA',
      `In formula "${first.file}", at character ${first.column}: ${first.message}`,
      first.hint,
    );
  return new Catalog(catalog.facts, [...resolved.values()], catalog.calendar, catalog.refusals);
}
