import { fixed, print, represent } from './print.js';
import { asDict } from './signature.js';
import { checkSize, fail, unsupported } from './template-error.js';
import { type Call, isNumeric, kindOf, type Value } from './values.js';

const SPEC = /^(?:(.)?([<>^]))?(0)?(\d+)?(,)?(?:\.(\d+))?([sdf])?$/su;

/** The everyday part of Python's format specifications. */
function formatValue(value: Value, spec: string): string {
  if (!spec) return print(value);
  const [, fill, align, zero, width = 0, comma, decimals, type] =
    SPEC.exec(spec) ?? unsupported(`The format "${spec}"`);
  const isNumber = isNumeric(value);
  const fits = isNumber
    ? type === 'f' || (!decimals && type !== 's' && (type !== 'd' || typeof value !== 'number') && !(zero && comma))
    : typeof value === 'string' && (type ?? 's') === 's' && !comma;
  if (!fits) unsupported(`The format "${spec}" on a ${kindOf(value)}`);
  let text = print(typeof value === 'boolean' ? BigInt(value) : value);
  if (type === 'f') text = fixed(Number(value), Number(decimals ?? 6));
  else if (decimals) text = [...text].slice(0, Number(decimals)).join('');
  if (comma) text = text.replace(/\d+/, (whole) => BigInt(whole).toLocaleString('en'));

  checkSize(Number(width));
  const room = Math.max(0, Number(width) - [...text].length);
  if (zero && isNumber && !align) return text.replace(/^-?/, (sign) => sign + '0'.repeat(room));
  const side = align ?? (isNumber ? '>' : '<');
  const before = side === '>' ? room : side === '^' ? room >> 1 : 0;
  const padding = fill ?? zero ?? ' ';
  return padding.repeat(before) + text + padding.repeat(room - before);
}

/** `'{} and {name}'.format(...)` */
export function formatBraces(text: string, { args, keywords }: Pick<Call, 'args' | 'keywords'>): string {
  let next = 0;
  return text.replace(
    /\{\{|\}\}|\{(\w*)(![rs])?(?::([^{}]*))?\}|[{}][^{}]*\}?/g,
    (field, name?: string, conversion?: string, spec = '') => {
      if (field === '{{' || field === '}}') return field.charAt(0);
      if (name === undefined) return unsupported(`The format field "${field}"`);
      const value = /^\d*$/.test(name) ? args[name ? Number(name) : next++] : keywords.get(name);
      if (value === undefined) return fail(`No value was given for "${field}".`);
      return formatValue(conversion ? (conversion === '!r' ? represent : print)(value) : value, spec);
    },
  );
}

/** `'%s and %d' % (...)` */
export function formatPercent(text: string, given: Value): string {
  const isTuple = kindOf(given) === 'tuple';
  const waiting = isTuple ? [...(given as Value[])] : [given];
  const result = text.replace(
    /%(?:\((\w+)\))?([-0]?)(\d*)(\.\d+)?(.?)/gs,
    (field, name: string | undefined, flag: string, width: string, decimals = '', type: string) => {
      if (field === '%%') return '%';
      if (!/[srdif]/.test(type)) unsupported(`The format "${field}"`);
      const value = name ? asDict(given).get(name) : waiting.shift();
      if (value === undefined) return fail(`No value was given for "${field}".`);
      const isText = type === 's' || type === 'r';
      const spec = (flag === '-' ? '<' : flag && !isText ? '0' : '>') + width + decimals;
      if (isText) return formatValue((type === 'r' ? represent : print)(value), spec);
      if (type === 'f') return formatValue(value, `${spec}f`);
      return formatValue(typeof value === 'number' ? BigInt(Math.trunc(value)) : value, `${spec}d`);
    },
  );
  return waiting.length > 0 && !['dict', 'list'].includes(kindOf(given))
    ? fail('The format has fewer fields than values.')
    : result;
}
