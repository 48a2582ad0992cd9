const STYLES = new Map<string, Intl.NumberFormatOptions>([
  ['integer', { maximumFractionDigits: 0 }],
  ['percent', { style: 'percent', minimumFractionDigits: 1, maximumFractionDigits: 1 }],
  ['ratio', { minimumFractionDigits: 2, maximumFractionDigits: 2 }],
  ['currency', { minimumFractionDigits: 2, maximumFractionDigits: 2 }],
]);

/** Shows values for people by a metric's `format`. A format that is not ours is for other clients, and ignored. */
export function formatterFor(format: string | null): (value: number | null) => string {
  const currency = /^currency:([A-Z]{3})$/.exec(format ?? '')?.[1];
  const style = currency ? ({ style: 'currency', currency } as const) : STYLES.get(format ?? '');
  const formatter = new Intl.NumberFormat('en', {
    signDisplay: 'negative',
    ...(style ?? { maximumSignificantDigits: 15 }),
  });
  return (value) => (value === null ? '' : formatter.format(value));
}

/** Lines up a column of decimals. One too long for a double is already text. */
export function withDecimals(count: number): (value: number | string | null) => string {
  const formatter = new Intl.NumberFormat('en', { useGrouping: false, minimumFractionDigits: Math.min(count, 20) });
  return (value) => (typeof value === 'number' ? formatter.format(value) : (value ?? ''));
}
