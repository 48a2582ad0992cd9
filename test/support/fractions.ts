// A fraction is [numerator, denominator], with a positive denominator.

export const whole = (number) => [BigInt(number), 1n];
export const hundredths = (number) => [BigInt(number), 100n];
export const toNumber = (value) => value && Number((value[0] * 10n ** 30n) / value[1]) / 1e30;
export const over = (a, b) =>
  b[0] === 0n ? null : b[0] < 0n ? [-a[0] * b[1], -a[1] * b[0]] : [a[0] * b[1], a[1] * b[0]];
const isLess = (a, b) => a[0] * b[1] < b[0] * a[1];

export const OPERATIONS = {
  '+': (a, b) => [a[0] * b[1] + b[0] * a[1], a[1] * b[1]],
  '-': (a, b) => [a[0] * b[1] - b[0] * a[1], a[1] * b[1]],
  '*': (a, b) => [a[0] * b[0], a[1] * b[1]],
  '/': over,
  negate: (a) => [-a[0], a[1]],
  abs: (a) => (a[0] < 0n ? [-a[0], a[1]] : a),
  square: (a) => [a[0] * a[0], a[1] * a[1]],
  least: (a, b) => (isLess(a, b) ? a : b),
  greatest: (a, b) => (isLess(a, b) ? b : a),
};
