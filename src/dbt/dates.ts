import { asInteger, asString, native } from '../jinja/signature.js';
import { fail, unsupported } from '../jinja/template-error.js';
import { isNumeric, isThing, kindOf, type Thing, thing, type Value } from '../jinja/values.js';

// Python's dates and times, as microseconds since 1970. One with a zone is always in UTC.

const DAY = 86_400_000_000n;
type Kind = 'date' | 'datetime' | 'datetime in UTC';

function floorTo(micros: bigint, unit: bigint): bigint {
  return micros - (((micros % unit) + unit) % unit);
}

/** ISO text, with or without a time and an offset. Undefined if it is no such thing. */
export function momentFrom(text: string, kind?: Kind): Thing | undefined {
  const parts = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(?:\.(\d+))?(Z|[-+]\d\d)?(?::?(\d\d))?)?$/.exec(text);
  if (!parts) return undefined;
  const [, day = '', time, fraction = '', zone, minutes = '00'] = parts;
  const offset = zone && zone !== 'Z' ? `${zone}:${minutes}` : 'Z';
  const milliseconds = Date.parse(`${day}T${time ?? '00:00'}${offset}`);
  if (Number.isNaN(milliseconds) || !new Date(day).toISOString().startsWith(day)) return undefined;
  const micros = BigInt(milliseconds) * 1000n + BigInt(fraction.slice(0, 6).padEnd(6, '0'));
  return moment(kind ?? (zone ? 'datetime in UTC' : time ? 'datetime' : 'date'), micros);
}

const FIELDS = ['year', 'month', 'day', 'hour', 'minute', 'second', 'microsecond'];

function moment(kind: Kind, exact: bigint): Thing {
  const micros = kind === 'date' ? floorTo(exact, DAY) : exact;
  const date = new Date(Number(floorTo(micros, 1000n) / 1000n));
  const [Y = '', m = '', d = '', H = '', M = '', S = ''] = date.toISOString().split(/\D/);
  const f = String(micros - floorTo(micros, 1_000_000n)).padStart(6, '0');
  const fields = [Y, m, d, H, M, S, f].map(BigInt);
  const zone = kind === 'datetime in UTC' ? '+00:00' : '';
  const iso = (between: string): string =>
    `${Y}-${m}-${d}${kind === 'date' ? '' : `${between}${H}:${M}:${S}${Number(f) ? `.${f}` : ''}${zone}`}`;
  function strftime(format: string): string {
    const codes = new Map(
      Object.entries({ Y, m, d, H, M, S, f, y: Y.slice(2), F: `${Y}-${m}-${d}`, T: `${H}:${M}:${S}`, '%': '%' }),
    );
    return format.replace(/%(.?)/g, (code, letter) => codes.get(letter) ?? unsupported(`"${code}" in a date format`));
  }
  const attributes = {
    ...Object.fromEntries(FIELDS.map((name, index) => [name, fields[index] as bigint])),
    date: () => moment('date', micros),
    weekday: () => BigInt((date.getUTCDay() + 6) % 7),
    isoformat: native('isoformat sep?', ([between = 'T']) => iso(asString(between))),
    strftime: native('strftime format', ([format]) => strftime(asString(format))),
    replace: native(`replace ${FIELDS.join('? ')}?`, (given) =>
      fromFields(
        kind,
        fields.map((it, at) => given[at] ?? it),
      ),
    ),
  };
  return thing(kind, attributes, {
    rank: Number(micros),
    text: () => iso(' '),
    add(other, sign) {
      if (!isThing(other)) return undefined;
      const amount = BigInt(other.rank ?? 0);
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
  return momentFrom(`${Y}-${m}-${d}T${H}:${M}:${S}.${f}`, kind) ?? fail(`There is no ${Y}-${m}-${d} ${H}:${M}:${S}.`);
}

function timedelta(micros: bigint): Thing {
  const days = floorTo(micros, DAY) / DAY;
  const attributes = { days, seconds: (micros - days * DAY) / 1_000_000n, total_seconds: () => Number(micros) / 1e6 };
  return thing('timedelta', attributes, {
    rank: Number(micros),
    add: (other, sign) =>
      isThing(other) && other.kind === 'timedelta' ? timedelta(micros + BigInt(sign * (other.rank ?? 0))) : undefined,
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
  const local = (kind: Kind): Value =>
    momentFrom(new Date(startedAt).toLocaleString('sv-SE', { timeZone: timezone }), kind) ?? null;
  const parse = (kind: Kind, text: string): Value =>
    (/:\d\d(\.\d+)?[-+Z]/.test(text) ? undefined : momentFrom(text, kind)) ??
    unsupported(`Reading "${text}" as a ${kind}`);
  const strptime = native('strptime text format', ([text, format]) =>
    /^%Y-%m-%d([T ]%H:%M(:%S)?)?$/.test(asString(format))
      ? parse('datetime', asString(text))
      : unsupported(`The date format "${format}"`),
  );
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
        const amount = amounts[at] ?? 0;
        return isNumeric(amount) ? Number(amount) * micros : fail(`Expected a number, and found a ${kindOf(amount)}.`);
      });
      return timedelta(BigInt(Math.round(parts.reduce((sum, part) => sum + part))));
    }),
  });
}
