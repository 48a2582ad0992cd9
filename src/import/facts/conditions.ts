import { GRAINS } from '../../catalog/grain.js';
import { suggest } from '../../diagnostics/nearest-name.js';
import { bracketed, type Expressions, type RowSql } from '../expressions.js';
import { LeftOut } from '../findings.js';
import type { Filter, Mention } from '../read/filter.js';
import { PARTS_OF_A_DAY } from '../read/manifest.js';
import { cutTo, type Field, type Reach } from './fields.js';

export interface Condition extends RowSql {
  readonly fields: readonly Field[];
}

const UNITS: readonly string[] = [...PARTS_OF_A_DAY, ...GRAINS];
/** MetricFlow numbers the days of the week from Monday. */
const DATE_PARTS = new Map([
  ...['year', 'quarter', 'month', 'day', 'doy'].map((part) => [part, part] as const),
  ['dow', 'isodow'],
]);

/** A filter as SQL on the rows of a fact, whose `metric_time` is `time`. */
export function conditionOf(expressions: Expressions, { fields }: Reach, time: Field, filter: Filter): Condition {
  const read: Field[] = [];
  const { text } = expressions.withColumns(filter.sql, (column) => {
    const mention = filter.mentions.get(column);
    if (!mention) {
      throw new LeftOut(`Its filter reads ${column}, which is not in a Dimension() or Entity().`, filter.sql.placeOf());
    }
    const field = mention.name === 'metric_time' ? time : fields.get(mention.name);
    if (field instanceof LeftOut) throw new LeftOut(field.message, mention.place);
    if (!field) {
      const why = `Its filter reads "${mention.name}", which its rows have no way to. ${suggest(mention.name, fields.keys()) ?? ''}`;
      throw new LeftOut(why.trim(), mention.place);
    }
    read.push(field);
    return bracketed(mentioned(field, mention));
  });
  if (read.length < filter.mentions.size) {
    throw new LeftOut('Its filter has Jinja inside quotes, a comment or a subquery.', filter.sql.placeOf());
  }
  // Only OR binds less tightly than the AND between two filters.
  return { text, isCompound: expressions.tree(filter.sql).type === 'CONJUNCTION_OR', fields: read };
}

/** The aliases of the joins that conditions need. */
export function joinsOf(conditions: readonly Condition[]): string[] {
  return [...new Set(conditions.flatMap(({ fields }) => fields.flatMap(({ join }) => join?.alias ?? [])))];
}

export function allOf(conditions: readonly RowSql[]): string | undefined {
  const distinct = [...new Map(conditions.map((it) => [it.text, it])).values()];
  return distinct.length > 1 ? distinct.map(bracketed).join(' and ') : distinct[0]?.text;
}

function mentioned(field: Field, { name, grain, datePart, place }: Mention): RowSql {
  if ((grain ?? datePart) && !(field.element.kind === 'dimension' && field.element.granularity)) {
    throw new LeftOut(`Its filter takes "${name}" for a time, which it is not.`, place);
  }
  if (grain && !UNITS.includes(grain)) throw new LeftOut(`There is no grain "${grain}" here.`, place);
  if (!datePart) return cutTo(field, grain);
  const part = DATE_PARTS.get(datePart);
  if (!part) throw new LeftOut(`There is no date part "${datePart}".`, place);
  return { text: `extract(${part} from ${bracketed(field.sql)})`, isCompound: false };
}
