import type { FileOptions } from '../../../project/relations.js';
import { join, raw, type Sql, sql } from '../../../sql/sql.js';
import { type Cells, cell, textsOf } from '../cells.js';
import { DataProblem, quotedValue } from '../data-problem.js';
import { chooseSpellings, type Fit } from './choose-spellings.js';
import { castable, type Declared, isLost, type Typing, typingOf } from './column-typing.js';
import { type Evidence, meaning } from './evidence.js';
import type { Setting } from './spelling.js';
import type { Reading } from './spellings.js';

/** A file whose columns are to be typed. */
export interface TextFile extends Reading, Pick<Cells, 'likelyMark' | 'storedFractions'> {
  readonly names: readonly string[];
  readonly options: FileOptions;
  readonly declared: ReadonlyMap<number, Declared>;
}

const WITNESSES = 100;
const DOUBTS: Readonly<Record<Setting, string>> = {
  decimal_mark: 'whether that mark is decimal or groups thousands',
  date_order: 'whether the day or the month comes first',
  first_year: 'its century',
};

/**
 * The typing of each column that the evidence calls for.
 * Where two spellings fit it, `rest` is searched for values that tell them apart: the file's rows, unless all are in evidence.
 */
export async function typeColumns(evidence: Evidence, file: TextFile, rest: Sql | undefined): Promise<Typing[]> {
  const { names, options, declared } = file;
  const searched = new Set<number>();
  for (;;) {
    const fits = await chooseSpellings(evidence, file.spellings, file);
    const doubted = [...fits].flatMap(([place, fit]) =>
      rest && fit?.rivals.length && !searched.has(place) ? { place, fit } : [],
    );
    if (doubted[0] && rest) {
      // One kind of doubt at a time, since what it shows may settle the others.
      const isTelling = tellsApart(doubted[0].fit);
      const places = doubted.filter(({ fit }) => tellsApart(fit).text === isTelling.text).map(({ place }) => place);
      const witnesses = sql`from (${textsOf(places, sql`[${places.map(cell)}]`, rest)})
        where (${isTelling}) and not ${file.isMissing(raw('text'))} limit ${WITNESSES * places.length}`;
      if ((await evidence.add(witnesses)) === 0) for (const place of places) searched.add(place);
      continue;
    }
    const typings: Typing[] = [];
    for (const [place, name] of names.entries()) {
      const fit = fits.get(place);
      if (fit) refuseAmbiguity(name, fit);
      const typing =
        fits.has(place) || declared.has(place)
          ? typingOf(fit, declared.get(place), options)
          : ({ kind: 'empty' } as const);
      if (typing.kind === 'typed' && typing.isDeclared) {
        const lost = await evidence.find(place, (text) => isLost(typing, castable(typing, file, text)));
        if (lost !== undefined)
          throw new DataProblem(
            { values: [lost] },
            `${quotedValue(lost)} does not fit ${typing.type.name}, the declared type of "${name}".`,
          );
      }
      typings.push(typing);
    }
    return typings;
  }
}

/** Whether `text` rules a spelling out, or is the first to show that they disagree. */
function tellsApart({ spelling, rivals }: Fit): Sql {
  const text = raw('text');
  const chosen = meaning(spelling, text);
  const tests = rivals.map(({ spelling: rival, disputed }) =>
    disputed === null ? sql`${meaning(rival, text)} is distinct from ${chosen}` : sql`${meaning(rival, text)} is null`,
  );
  return join([sql`${chosen} is null`, ...tests], ' or ');
}

function refuseAmbiguity(name: string, { spelling, rivals }: Fit): void {
  const disputes = rivals.filter(({ disputed }) => disputed !== null);
  const { setting, disputed } = disputes.find((it) => it.setting !== 'first_year') ?? disputes[0] ?? {};
  if (!setting || !disputed) return;
  const values = new Set([spelling, ...disputes.map((it) => it.spelling)].map(({ choices }) => choices?.[setting]));
  const doubt = values.has('year_first') ? 'whether the day, the month or the year comes first' : DOUBTS[setting];
  throw new DataProblem(
    { values: [disputed] },
    `${quotedValue(disputed)} in column "${name}" is ambiguous: no value shows ${doubt}.`,
    { settings: [...values].map((value) => `${setting}: ${value}`) },
  );
}
