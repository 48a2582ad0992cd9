import { HEAVY_STEP, spend } from './limits.js';
import { fail } from './template-error.js';
import { Dict, isThing, listOf, type Thing, type Value } from './values.js';

// Reading items one at a time, as Python does.

/** Like `itemsOf`, but it sees changes made on the way, and uses up no more of a generator than is read. */
export function* each(value: Value): Iterable<Value> {
  if (value instanceof Dict) yield* mapped(value.live(), ([key]) => key);
  else {
    for (const item of typeof value === 'string' ? value : (isThing(value) && value.each?.()) || listOf(value)) {
      spend(1);
      yield item;
    }
  }
}

/** What filters such as `map` give: always true, worked out as it is read, and empty after that. */
export function generator(items: Iterable<Value>): Thing {
  const source = items[Symbol.iterator]();
  let isReading = false;
  // Having no `return`, it stays open for the next reader when one stops early.
  const rest = { [Symbol.iterator]: () => ({ next }) };
  function next(): IteratorResult<Value> {
    if (isReading) fail('A generator cannot read itself.');
    spend(2);
    isReading = true;
    const result = source.next();
    isReading = false;
    return result;
  }
  spend(HEAVY_STEP * 2);
  return { kind: 'generator', each: () => rest, items: () => [...rest] };
}

export function* mapped<Item>(items: Iterable<Item>, change: (item: Item) => Value): Iterable<Value> {
  for (const item of items) yield change(item);
}

export function* where(items: Iterable<Value>, isKept: (item: Value) => boolean): Iterable<Value> {
  for (const item of items) if (isKept(item)) yield item;
}
