import type { SurveyedColumn } from './survey.js';

export type Role = 'dimension' | 'entity' | 'detail' | 'amount' | 'level' | 'unused';

const words = (list: string): RegExp => new RegExp(`(^|_)(${list.replaceAll(' ', '|')})s?(_|$)`);
const KEY = /(^|_)(id|key|uuid|guid|no|nr|number|sku|ref)$/;
const CODE = words(
  'code zip zipcode postal postcode plz year quarter month week weekday hour status type category class version tier occurrence cluster group last4',
);
const PERSONAL = words('email mail phone mobile address street ip iban password token');
const PARTY = words('customer client user account visitor member kunde email');
/** Numbers whose sum means nothing. */
const LEVEL = words(
  'price preis rate ratio pct percent percentage share score rating rank age temp temperature index avg average mean median min max per unit balance stock level margin open high low close',
);
const ADDS_UP = words(
  'amount total sum revenue sales cost fee tax spend paid profit tip hour quantity qty umsatz betrag',
);
const POSITION = words('lat latitude lon lng longitude');

const MOST_VALUES = 1000;
/** In so few rows, values that never repeat can still be categories. */
const FEW = 30;
const SMALL = 100;
const LONGEST_VALUE = 80;

/** What a column is most likely good for. */
export function roleOf({ name, header, type, filled, distinct, longest, most, stray }: SurveyedColumn): Role {
  if (filled === 0) return 'unused';
  if (type.family === 'boolean') return 'dimension';
  const repeats = distinct < filled;
  const isCategory = longest <= LONGEST_VALUE && distinct <= Math.min(MOST_VALUES, Math.max(FEW, filled / 2));
  if (type.family === 'float' || type.family === 'exact') {
    const isWhole = type.family === 'exact' && type.scale === 0;
    // A first column without a name is the row's number, as pandas and R write it.
    if (isWhole && (KEY.test(name) || name === 'column1')) return repeats ? 'entity' : 'detail';
    if (POSITION.test(name) || PERSONAL.test(name.split('_').at(-1) ?? '')) return 'unused';
    if (isWhole && CODE.test(name.split('_').at(-1) ?? '')) return isCategory ? 'dimension' : 'unused';
    // Small fractions without a telling name are mostly measurements or prices.
    const isMeasured = !isWhole && Number(most) < SMALL && !ADDS_UP.test(name);
    return LEVEL.test(name) || /[%/]/.test(header) || isMeasured ? 'level' : 'amount';
  }
  if (type.family !== 'text' && type.name !== 'UUID') return 'unused';
  if (KEY.test(name)) return repeats ? 'entity' : 'detail';
  if (stray !== null && !CODE.test(name)) return 'unused';
  if (isCategory && !PERSONAL.test(name)) return 'dimension';
  return repeats && PARTY.test(name) ? 'entity' : 'unused';
}
