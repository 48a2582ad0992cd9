import { type Command, InvalidArgumentError, Option } from 'commander';
import type { AdHocFormula, Filter, Order, SeriesQuestion } from '../index.js';

/** How the null slice is shown, and written in a filter. */
export const NULL_SLICE = '(null)';

export interface QuestionOptions {
  readonly grain: string;
  readonly by?: string[];
  readonly where?: Filter[];
  readonly from?: string;
  readonly to?: string;
  readonly formula?: AdHocFormula[];
  readonly order?: string[];
  readonly top?: number;
  readonly other: boolean;
  readonly compare?: SeriesQuestion['compare'];
}

const TESTS = { '~': 'contains', '>': 'gt', '>=': 'gte', '<': 'lt', '<=': 'lte' } as const;

export function wholeNumber(most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from 0 to ${most}.`);
  };
}

export function withQuestionOptions(command: Command): Command {
  function addAlternative(text: string): void {
    const filters: Filter[] = command.getOptionValue('where') ?? [];
    const last = filters.at(-1);
    if (!last) throw new InvalidArgumentError('It must follow a --where.');
    command.setOptionValue('where', filters.with(-1, { ...last, or: [...(last.or ?? []), parseFilter(text)] }));
  }
  return command
    .option('--grain <grain>', 'day, week, month, quarter, year, or all for the range as one period', 'month')
    .option('--by <dimension...>', 'the dimensions to slice by')
    .option('--where <filter...>', 'D=V, D!=V, D~TEXT, D>=V, D>V, D<=V or D<V', (text, earlier: Filter[] = []) => [
      ...earlier,
      parseFilter(text),
    ])
    .option('--or <filter...>', 'an alternative to the --where before it', addAlternative)
    .option('--from <date>', 'the first day of the range, as YYYY-MM-DD')
    .option('--to <date>', 'the last day of the range, as YYYY-MM-DD')
    .option(
      '--formula <name=formula>',
      'a formula for this question; can be repeated',
      (text, earlier: AdHocFormula[] = []) => [...earlier, parseFormula(text)],
    )
    .option('--order <name...>', 'sort slices by metrics or dimensions, each with an optional :asc or :desc')
    .option('--top <n>', 'keep the first slices, and put the rest together as (other)', wholeNumber(1e9))
    .option('--no-other', 'leave out the rest instead')
    .addOption(
      new Option('--compare <with>', 'add the earlier value and the change').choices([
        'previous_period',
        'previous_year',
      ]),
    );
}

/** All that follows the sign is one value, commas included. */
function parseFilter(text: string): Filter {
  const [, dimension, sign, value = ''] = /^\s*(\w+)\s*(!=|>=|<=|=|~|>|<)(.*)$/s.exec(text) ?? [];
  if (!dimension) throw new InvalidArgumentError('Expected a dimension, one of = != ~ > >= < <=, and a value.');
  if (sign === '=' || sign === '!=')
    return { dimension, [sign === '=' ? 'in' : 'notIn']: [value === NULL_SLICE ? null : value] };
  return { dimension, [TESTS[sign as keyof typeof TESTS]]: value };
}

function parseFormula(text: string): AdHocFormula {
  const [, name, formula = ''] = /^\s*(\w+)\s*=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('Expected a name, = and a formula, as in "margin = profit / revenue".');
  return { name, formula: formula.trim() };
}

export function questionOf(asked: readonly string[], options: QuestionOptions): SeriesQuestion & { by: string[] } {
  const names = (words: readonly string[] = []): string[] => [
    ...new Set(words.flatMap((word) => word.split(',')).filter(Boolean)),
  ];
  const { from, to, top, other, compare } = options;
  const by = names(options.by);
  const orderBy = names(options.order).map((key) => {
    const [name = '', direction] = key.split(':');
    return { [by.includes(name) ? 'dimension' : 'metric']: name, direction: direction?.toLowerCase() } as Order;
  });
  const grain = options.grain.toLowerCase() as SeriesQuestion['grain'];
  const where = withListsMerged(options.where ?? []);
  return { metrics: names(asked), formulas: options.formula, grain, by, where, from, to, orderBy, top, other, compare };
}

/** No row has two values of one dimension, so `plan=a plan=b` can only mean either. */
function withListsMerged(filters: readonly Filter[]): Filter[] {
  const merged: Filter[] = [];
  const isList = (filter: Filter): boolean => Boolean(filter.in && !filter.or);
  for (const filter of filters) {
    const at = isList(filter) ? merged.findIndex((it) => isList(it) && it.dimension === filter.dimension) : -1;
    if (at === -1) merged.push(filter);
    else merged[at] = { ...filter, in: [...(merged[at]?.in ?? []), ...(filter.in ?? [])] };
  }
  return merged;
}
