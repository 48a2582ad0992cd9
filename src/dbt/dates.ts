import { spend } from '../jinja/limits.js';
import { calculate, fixed } from '../jinja/numbers.js';
import { asInteger, asString, native } from '../jinja/signature.js';
import { fail, unsupported } from '../jinja/template-error.js';
import { isNumeric, isThing, kindOf, type Thing, thing, type Value } from '../jinja/values.js';

// Python's dates and times, as microseconds since 1970. One with a zone is always in UTC.

const DAY = 86_400_000_000n;
type Kind = 'date' | 'datetime' | 'datetime in UTC';

function floorTo(micros: bigint, unit: bigint): bigint {
  return micros - (((micros % unit) + unit) % unit);
}

/** Python's years run from 1 to 9999. */
function isInRange(micros: bigint): boolean {
  return micros >= -719_162n * DAY && micros < 2_932_897n * DAY;
}

/** ISO text, with or without a time and an offset. Undefined if it is no such thing. */
export function momentFrom(text: string, kind?: Kind): Thing | undefined {
  const parts =
    /^(\d{4}-\d\d-\d\d)(?:[T ]((?!24)\d\d:\d\d(?::\d\d)?)(?:\.(\d+))?(?:(Z|[-+]\d\d)(?::?(\d\d))?)?)?$/.exec(text);
  if (!parts) return undefined;
  const [, day = '', time, fraction = '', zone, minutes = '00'] = parts;
  const offset = zone && zone !== 'Z' ? `${zone}:${minutes}` : 'Z';
  const milliseconds = Date.parse(`${day}T${time ?? '00:00'}${offset}`);
  if (Number.isNaN(milliseconds) || !new Date(day).toISOString().startsWith(day)) return undefined;
  const micros = BigInt(milliseconds) * 1000n + BigInt(fraction.slice(0, 6).padEnd(6, '0'));
  if (!isInRange(micros)) return undefined;
  return moment(kind ?? (zone ? 'datetime in UTC' : time ? 'datetime' : 'date'), micros);
}

const FIELDS = ['year', 'month', 'day', 'hour', 'minute', 'second', 'microsecond'];
const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const WEEKDAYS = 'Monday Tuesday Wednesday Thursday Friday Saturday Sunday'.split(' ');

function moment(kind: Kind, exact: bigint): Thing {
  const micros = kind === 'date' ? floorTo(exact, DAY) : exact;
  if (!isInRange(micros)) fail('The date is outside the years 1 to 9999.');
  spend(100);
  const date = new Date(Number(floorTo(micros, 1000n) / 1000n));
  const [Y = '', m = '', d = '', H = '', M = '', S = ''] = date.toISOString().split(/\D/);
  const f = String(micros - floorTo(micros, 1_000_000n)).padStart(6, '0');
  const fields = [Y, m, d, H, M, S, f].map(BigInt);
  const zone = kind === 'datetime in UTC' ? '+00:00' : '';
  const iso = (between: string): string =>
    `${Y}-${m}-${d}${kind === 'date' ? '' : `${between}${H}:${M}:${S}${Number(f) ? `.${f}` : ''}${zone}`}`;
  const weekday = (date.getUTCDay() + 6) % 7;
  function strftime(format: string): string {
    // Whether such a year is padded depends on the machine that Python runs on.
    if (Y < '1000') unsupported('A date format for a year before 1000');
    spend(format.length);
    const [A = '', B = ''] = [WEEKDAYS[weekday], MONTHS[Number(m) - 1]];
    const short = { y: Y.slice(2), a: A.slice(0, 3), b: B.slice(0, 3), F: `${Y}-${m}-${d}`, T: `${H}:${M}:${S}` };
    const codes = new Map(Object.entries({ Y, m, d, H, M, S, f, A, B, ...short, '%': '%' }));
    return format.replace(/%(.?)/g, (code, letter) => codes.get(letter) ?? unsupported(`"${code}" in a date format`));
  }
  const names = kind === 'date' ? FIELDS.slice(0, 3) : FIELDS;
  const attributes = {
    ...Object.fromEntries(names.map((name, index) => [name, fields[index] as bigint])),
    ...(kind !== 'date' && { date: () => moment('date', micros) }),
    weekday: () => BigInt(weekday),
    isoweekday: () => BigInt(weekday + 1),
    isoformat: native('isoformat sep?', ([between = 'T']) => iso(asString(between))),
    strftime: native('strftime format', ([format]) => strftime(asString(format))),
    replace: native(`replace ${names.join('? ')}?`, (given) =>
      fromFields(
        kind,
        fields.map((it, at) => given[at] ?? it),
      ),
    ),
  };
  return thing(kind, attributes, {
    rank: micros,
    text: () => iso(' '),
    add(other, sign) {
      if (!isThing(other) || typeof other.rank !== 'bigint') return undefined;
      const amount = other.rank;
      if (other.kind === kind && sign < 0) return timedelta(micros - amount);
      if (other.kind !== 'timedelta') return undefined;
      return moment(kind, micros + BigInt(sign) * (kind === 'date' ? floorTo(amount, DAY) : amount));
    },
  });
}

function fromFields(kind: Kind, fields: readonly (Value | undefined)[]): Thing {
  const [Y, m, d, H, M, S, f] = [4, 2, 2, 2, 2, 2, 6].map((width, at) =>
    String(asInteger(fields[at] ?? 0n)).padStart(width, '0'),
  );
  const text = `${Y}-${m}-${d} ${H}:${M}:${S}.${f}`;
  return (f?.length === 6 && momentFrom(text, kind)) || fail(`There is no ${text}.`);
}

function timedelta(micros: bigint): Thing {
  const days = floorTo(micros, DAY) / DAY;
  const attributes = {
    days,
    seconds: (micros - days * DAY) / 1_000_000n,
    total_seconds: () => calculate('/', micros, 1_000_000n),
  };
  return thing('timedelta', attributes, {
    rank: micros,
    add: (other, sign) =>
      isThing(other) && other.kind === 'timedelta'
        ? timedelta(micros + BigInt(sign) * BigInt(other.rank ?? 0))
        : undefined,
  });
}

const MICROS_IN = {
  days: 864e8,
  seconds: 1e6,
  microseconds: 1,
  milliseconds: 1e3,
  minutes: 6e7,
  hours: 36e8,
  weeks: 6048e8,
};

export function instantAt(milliseconds: number): Thing {
  return moment('datetime in UTC', BigInt(milliseconds) * 1000n);
}

/** The everyday part of Python's `datetime` module. The clock stands at the start of the run. */
export function datetimeModule(startedAt: number, timezone: string): Value {
  function local(kind: Kind): Value {
    spend(1000);
    return momentFrom(new Date(startedAt).toLocaleString('sv-SE', { timeZone: timezone }), kind) ?? null;
  }
  const parse = (kind: Kind, text: string): Value =>
    (/:\d\d(\.\d+)?[-+Z]/.test(text) || (kind === 'date' && text.includes(':')) ? undefined : momentFrom(text, kind)) ??
    unsupported(`Reading "${text}" as a ${kind}`);
  const strptime = native('strptime text format', ([text, format]) => {
    if (!/^%Y-%m-%d([T ]%H:%M(:%S)?)?$/.test(asString(format))) unsupported(`The date format "${format}"`);
    const shape = asString(format).replace('%Y', '0000').replace(/%./g, '00');
    if (asString(text).replace(/\d/g, '0') !== shape) unsupported(`Reading "${text}" as "${format}"`);
    return parse('datetime', asString(text));
  });
  const type = (kind: Kind, signature: string, more: Record<string, Value>): Value =>
    thing(
      `the class ${kind}`,
      {
        today: native('today', () => local(kind)),
        fromisoformat: native('fromisoformat text', ([text]) => parse(kind, asString(text))),
        ...more,
      },
      { call: native(signature, (fields) => fromFields(kind, fields)) },
    );
  return thing('modules.datetime', {
    date: type('date', 'date year month day', {}),
    datetime: type('datetime', 'datetime year month day hour? minute? second? microsecond?', {
      now: native('now', () => local('datetime')),
      utcnow: native('utcnow', () => moment('datetime', BigInt(startedAt) * 1000n)),
      strptime,
    }),
    timedelta: native(`timedelta ${Object.keys(MICROS_IN).join('? ')}?`, (amounts) => {
      const parts = Object.values(MICROS_IN).map((micros, at) => {
        const amount = amounts[at] ?? 0n;
        if (!isNumeric(amount)) return fail(`Expected a number, and found a ${kindOf(amount)}.`);
        return typeof amount === 'number' ? BigInt(fixed(amount * micros, 0)) : BigInt(amount) * BigInt(micros);
      });
      return timedelta(parts.reduce((sum, part) => sum + part));
    }),
  });
}
