import * as fc from 'fast-check';

const ODD_CHARACTERS = [...'\0\t\r\x1b\x7f\x85\xa0\u0301\u200b\u2028\u202e\ufeff\ufffdİß“−😀', '\ud83d'];
/** Each is a key that every JavaScript object has. */
export const INHERITED = ['__proto__', 'constructor', 'toString'];
export const DEPTHS = [2, 30, 120, 249, 700, 3000];

const place = fc.nat(9999);
const oneOf = (items) => fc.constantFrom(...items);

/** Drops, repeats or swaps some of the pieces into which `split` cuts a text. */
export function shuffling(split, separator = '') {
  const edits = [
    (pieces, at) => pieces.toSpliced(at, 1),
    (pieces, at) => pieces.toSpliced(at, 0, pieces[at]),
    (pieces, at, other) => pieces.toSpliced(other, 0, pieces[at]),
    (pieces, at, other) => pieces.with(at, pieces[other]).with(other, pieces[at]),
  ];
  return fc.tuple(oneOf(edits), place, place).map(([edit, at, other]) => (text) => {
    const pieces = split(text);
    return pieces.length === 0 ? text : edit(pieces, at % pieces.length, other % pieces.length).join(separator);
  });
}

/** Puts a new piece where a pattern matches. An empty match inserts it. */
export function replacing(pattern, pieces) {
  return fc.tuple(place, pieces).map(([at, piece]) => (text) => {
    const matches = [...text.matchAll(pattern)];
    const match = matches[at % matches.length];
    return match ? text.slice(0, match.index) + piece + text.slice(match.index + match[0].length) : text;
  });
}

/** What can happen to any text. */
export const TYPOS = [shuffling((text) => [...text]), replacing(/(?:)/g, oneOf(ODD_CHARACTERS))];

export function mutated(texts, edits) {
  return fc
    .tuple(texts, fc.array(fc.oneof(...edits), { minLength: 1, maxLength: 3 }))
    .map(([text, chosen]) => chosen.reduce((it, edit) => edit(it), text));
}

/** A few hundred characters that stand for a billion values. `wrap` writes a level from ten aliases of the one before. */
export function aliasBomb(wrap, first = 'x') {
  const levels = Array.from({ length: 9 }, (_, at) => `&b${at + 1} ${wrap(Array(10).fill(`*b${at}`))}`);
  return [`&b0 ${first}`, ...levels];
}
