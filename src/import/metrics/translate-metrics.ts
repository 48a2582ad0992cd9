import { dependencyOrder } from '../../catalog/dependency-order.js';
import { indexByName } from '../../catalog/names.js';
import { parseFormula } from '../../catalog/parse-formula.js';
import { locatedAt } from '../../diagnostics/place.js';
import { Problems } from '../../diagnostics/problems.js';
import { DIFFERENCES } from '../differences.js';
import { attempt, LeftOut } from '../findings.js';
import type { Input, Manifest, Metric, Named } from '../read/manifest.js';
import type { Draft, Reference } from './terms.js';
import { metricTerm } from './translate-metric.js';
import type { Workbench } from './workbench.js';

export interface Carried {
  readonly metric: Metric;
  readonly draft: Draft;
  readonly differences: readonly string[];
}

/** Keeps a chain of metrics well within what a build, and the call stack, can take. */
const DEEPEST = 50;

/** The metrics that can be carried over, in the order in which they were written. All else is listed. */
export function translateMetrics(bench: Workbench, { metrics }: Manifest, problems: Problems): Carried[] {
  const { findings } = bench.graph;
  const inputsOf = ({ calculation, flaw }: Metric): Metric[] =>
    (flaw ? [] : (calculation?.inputs ?? []))
      .flatMap(({ of, name }: Input) => (of === 'metric' ? attempt(() => bench.metric(name)) : []))
      .filter((it): it is Metric => !(it instanceof LeftOut));
  const ordered = dependencyOrder(metrics, inputsOf, (cycle) => {
    problems.add(cycle[0].place, `Metrics depend on each other: ${cycle.map(({ name }) => name).join(' -> ')}.`);
  });
  problems.throwIfAny();

  const carried = new Map<Metric, Carried & { depth: number }>();
  function carry(metric: Metric): Carried & { depth: number } {
    if (metric.flaw) throw metric.flaw;
    checkName(metric, 'metric');
    const missing = inputsOf(metric).find((input) => !carried.has(input));
    if (missing) throw new LeftOut(`It reads the metric "${missing.name}", which is left out.`);
    const depth = 1 + Math.max(0, ...inputsOf(metric).map((input) => carried.get(input)?.depth ?? 0));
    if (depth > DEEPEST) throw new LeftOut(`It stands on more than ${DEEPEST} levels of other metrics.`);
    const term = metricTerm(bench, metric, { name: metric.name, filters: [], keepsNull: false });
    const { draft } = term.parts[0] as Reference;
    checkFormula(metric, draft);
    const differences = [
      ...metric.differences,
      ...term.differences,
      ...(term.gap === 'null' ? [] : [DIFFERENCES.empty]),
      ...(term.isFilled ? [DIFFERENCES.filled] : []),
    ];
    return { metric, draft, differences, depth };
  }
  for (const metric of ordered) {
    const [result, what] = [attempt(() => carry(metric)), `metric "${metric.name}"`];
    if (result instanceof LeftOut) findings.leftOut(metric.place, what, result);
    else {
      carried.set(metric, result);
      for (const why of result.differences) findings.differs(metric.place, what, why);
    }
  }
  return metrics.flatMap((metric) => carried.get(metric) ?? []);
}

/** Gives up on whatever the build would refuse, in the build's own words. */
function check(work: (problems: Problems) => unknown): void {
  const problems = new Problems();
  work(problems);
  if (problems.first) throw new LeftOut(problems.first.message);
}

export function checkName({ name, place }: Pick<Named, 'name' | 'place'>, kind: string): void {
  const definition = { name: locatedAt(place, name), label: undefined, description: undefined };
  check((problems) => indexByName([definition], kind, problems));
}

function checkFormula({ place }: Metric, draft: Draft): void {
  if ('base' in draft) return;
  const text = draft.formula.map((part) => (typeof part === 'string' ? part : 'metric')).join('');
  check((problems) => parseFormula(locatedAt(place, text), problems));
}
