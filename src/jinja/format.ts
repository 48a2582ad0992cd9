import { checkSize, HEAVY_STEP, spend, spendOnText } from './limits.js';
import { fixed, integerOf } from './numbers.js';
import { print, represent } from './print.js';
import { asDict } from './signature.js';
import { fail, unsupported } from './template-error.js';
import { charactersOf, repeated } from './text.js';
import { type Call, isNumeric, itemsOf, kindOf, Undefined, type Value } from './values.js';

const SPEC = /^(?:(.)?([<>^]))?(0)?(\d+)?(,)?(?:\.(\d+))?([sdf])?$/su;

/** The everyday part of Python's format specifications. */
function formatValue(value: Value, spec: string): string {
  if (!spec) return print(value);
  const [, fill, align, zero, width = 0, comma, decimals, type] =
    SPEC.exec(spec) ?? unsupported(`The format "${spec}"`);
  const isNumber = isNumeric(value);
  const fits = isNumber
    ? !(zero && comma) && (type === 'f' || (!decimals && type !== 's' && (type !== 'd' || typeof value !== 'number')))
    : typeof value === 'string' && (type ?? 's') === 's' && !comma;
  if (!fits) unsupported(`The format "${spec}" on a ${kindOf(value)}`);
  let text = print(typeof value === 'boolean' ? BigInt(value) : value);
  if (type === 'f') text = fixed(Number(value), Number(decimals ?? 6));
  else if (decimals) text = itemsOf(text).slice(0, Number(decimals)).join('');
  if (comma) text = text.replace(/\d+/, inThousands);

  const room = Math.max(0, Number(width) - charactersOf(text).length);
  if (zero && isNumber && !align) return text.replace(/^-?/, (sign) => sign + repeated('0', room));
  const side = align ?? (isNumber ? '>' : '<');
  const before = side === '>' ? room : side === '^' ? room >> 1 : 0;
  const padding = fill ?? zero ?? ' ';
  return repeated(padding, before) + text + repeated(padding, room - before);
}

function inThousands(digits: string): string {
  const head = digits.length % 3 || 3;
  return digits.slice(0, head) + digits.slice(head).replace(/.../g, ',$&');
}

/** Replaces the fields of a format, and stops as soon as the text is too long. */
function filled(text: string, fields: RegExp, fill: (parts: (string | undefined)[]) => string): string {
  let size = text.length;
  spendOnText(size);
  return text.replace(fields, (...parts) => {
    const value = fill(parts);
    size += value.length - parts[0].length;
    checkSize(size);
    spend(HEAVY_STEP);
    spendOnText(value.length);
    return value;
  });
}

/** `'{} and {name}'.format(...)` */
export function formatBraces(text: string, { args, keywords }: Pick<Call, 'args' | 'keywords'>): string {
  let next = 0;
  let isNumbered = false;
  return filled(
    text,
    /\{\{|\}\}|\{(\w*)(![rs])?(?::([^{}]*))?\}|[{}][^{}]*\}?/g,
    ([field = '', name, conversion, spec = '']) => {
      if (field === '{{' || field === '}}') return field.charAt(0);
      if (name === undefined) return unsupported(`The format field "${field}"`);
      const value = /^\d*$/.test(name) ? args[name ? Number(name) : next++] : keywords.get(name);
      if (value === undefined) return fail(`No value was given for "${field}".`);
      isNumbered ||= /^\d+$/.test(name);
      if (isNumbered && next > 0) fail('A format cannot mix "{}" with numbered fields.');
      return formatValue(conversion ? (conversion === '!r' ? represent : print)(value) : value, spec);
    },
  );
}

/** `'%s and %d' % (...)` */
export function formatPercent(text: string, given: Value): string {
  const isTuple = kindOf(given) === 'tuple';
  const waiting = isTuple ? itemsOf(given).toReversed() : [given];
  const result = filled(
    text,
    /%(?:\((\w+)\))?([-0]?)([1-9]\d*)?(\.\d+)?(.?)/gs,
    ([field = '', name, flag, width = '', decimals = '', type = '']) => {
      if (field === '%%') return '%';
      if (!/[srdif]/.test(type)) unsupported(`The format "${field}"`);
      const value = name ? asDict(given).get(name) : waiting.pop();
      if (name) waiting.length = 0;
      if (value === undefined) return fail(`No value was given for "${field}".`);
      const isText = type === 's' || type === 'r';
      const spec = (flag === '-' ? '<' : flag && !isText ? '0' : '>') + width + decimals;
      if (isText) return formatValue((type === 'r' ? represent : print)(value), spec);
      if (type === 'f') return formatValue(value, `${spec}f`);
      return formatValue(typeof value === 'number' ? (integerOf(value) ?? value) : value, `${spec}d`);
    },
  );
  return waiting.length > 0 && !['dict', 'list'].includes(kindOf(given)) && !(given instanceof Undefined)
    ? fail('The format has fewer fields than values.')
    : result;
}
