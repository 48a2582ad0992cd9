import type { Cells } from '../cells.js';
import type { Evidence, Profile } from './evidence.js';
import { BESIDE_STORED, PLAIN_NUMBER } from './numbers.js';
import { hasShape, type Setting, type Spelling } from './spelling.js';

/** Another spelling that fits the same values. */
export interface Rival {
  readonly spelling: Spelling;
  readonly setting: Setting;
  /** A value that it reads otherwise, if there is one. */
  readonly disputed: string | null;
}

export interface Fit {
  readonly spelling: Spelling;
  readonly profile: Profile;
  readonly examples: readonly string[];
  /** Those that nothing in the file speaks against. */
  readonly rivals: readonly Rival[];
  /** What other columns settled for this one. */
  readonly borrowed?: Setting;
}

/** Rather an IP address than hundreds of billions. */
const ADDRESS = String.raw`[12]\d\d(?:\.[0-2]\d\d){3}`;

/** The spelling of each column that has values. Undefined where none fits, so that the column is text. */
export async function chooseSpellings(
  evidence: Evidence,
  spellings: readonly Spelling[],
  { likelyMark, storedFractions }: Pick<Cells, 'likelyMark' | 'storedFractions'>,
): Promise<Map<number, Fit | undefined>> {
  const marks = new Set(spellings.map(({ choices }) => choices?.decimal_mark));
  const withPoints = [
    ...BESIDE_STORED.filter((it) => it === PLAIN_NUMBER || marks.has(it.choices?.decimal_mark)),
    ...spellings.filter(({ type }) => type !== 'number'),
  ];
  const spellingsFor = (place: number): readonly Spelling[] => (storedFractions?.has(place) ? withPoints : spellings);
  const examples = await evidence.examples();
  // A few values rule most spellings out, with no query.
  const candidates = new Map(
    [...examples].map(([place, texts]) => [
      place,
      texts.length > 0 && !hasShape(ADDRESS, texts)
        ? spellingsFor(place).filter(({ shape }) => hasShape(shape, texts))
        : [],
    ]),
  );
  const fits = await firstFits(evidence, candidates, examples);
  const isStored = (place: number, fit: Fit): boolean =>
    fit.spelling === PLAIN_NUMBER && storedFractions?.has(place) === true;
  for (const [place, fit] of fits) if (fit && isStored(place, fit)) fits.set(place, { ...fit, rivals: [] });

  // One program wrote the file, so a column that leaves no doubt speaks for the others, unless they contradict it.
  const sure = [...fits].flatMap(([place, fit]) => (fit && !isWhole(fit) && !isStored(place, fit) ? fit : []));
  const conventionFor = (setting: Setting): string | undefined => {
    const shown = sure.flatMap(({ spelling, rivals }) =>
      rivals.some((it) => it.setting === setting) ? [] : (spelling.choices?.[setting] ?? []),
    );
    return new Set(shown).size > 1 ? 'mixed' : shown[0];
  };
  const conventions = {
    decimal_mark: conventionFor('decimal_mark'),
    date_order: conventionFor('date_order'),
    first_year: undefined,
  };
  const narrowed = new Map<number, readonly Spelling[]>();
  const borrowed = new Map<number, Setting>();
  for (const [place, fit] of fits) {
    const setting = fit?.rivals.find((it) => it.setting !== 'first_year')?.setting;
    if (!fit || !setting) continue;
    const convention = conventions[setting];
    if (fit.spelling === PLAIN_NUMBER && likelyMark === 'point') {
      if ((convention ?? 'point') === 'point') fits.set(place, { ...fit, rivals: [] });
      continue;
    }
    // A mark that does not go with the separator more often stands in a code, such as the month 10.2024.
    if (setting === 'decimal_mark' && likelyMark && convention !== likelyMark) continue;
    const agreeing = [fit, ...fit.rivals].map((it) => it.spelling).filter((it) => it.choices?.[setting] === convention);
    if (agreeing.length > 0) narrowed.set(place, agreeing);
    if (fit.rivals.some(({ disputed }) => disputed !== null)) borrowed.set(place, setting);
  }
  for (const [place, fit] of await firstFits(evidence, narrowed, examples)) {
    const setting = borrowed.get(place);
    fits.set(place, fit && setting ? { ...fit, borrowed: setting } : fit);
  }
  return fits;
}

/** Plain whole numbers are the same in every language. */
function isWhole({ spelling, profile }: Pick<Fit, 'spelling' | 'profile'>): boolean {
  return spelling === PLAIN_NUMBER && profile.decimals === 0;
}

async function firstFits(
  evidence: Evidence,
  candidates: ReadonlyMap<number, readonly Spelling[]>,
  examples: ReadonlyMap<number, readonly string[]>,
): Promise<Map<number, Fit | undefined>> {
  const fits = new Map<number, Fit | undefined>([...candidates.keys()].map((place) => [place, undefined]));
  let open = [...candidates];
  while (open.length > 0) {
    for (const spelling of new Set(open.map(([, [first]]) => first))) {
      if (!spelling) continue;
      const profiles = await evidence.profiles(
        open.flatMap(([place, [first]]) => (first === spelling ? place : [])),
        spelling,
      );
      const others = (place: number): Spelling[] =>
        (candidates.get(place) ?? []).filter((it) => it.type === spelling.type && settingBetween(spelling, it));
      const contested = profiles
        .filter((profile) => !isWhole({ spelling, profile }) && others(profile.place).length > 0)
        .map(({ place }) => place);
      const rivals = await rivalsOf(evidence, contested, spelling, others);
      for (const profile of profiles) {
        const { place } = profile;
        fits.set(place, {
          spelling,
          profile,
          examples: examples.get(place) ?? [],
          rivals: rivals.get(place) ?? [],
        });
      }
    }
    open = open.flatMap(([place, [, ...rest]]) => (fits.get(place) || rest.length === 0 ? [] : [[place, rest]]));
  }
  return fits;
}

async function rivalsOf(
  evidence: Evidence,
  places: readonly number[],
  chosen: Spelling,
  othersFor: (place: number) => readonly Spelling[],
): Promise<Map<number, Rival[]>> {
  const others = [...new Set(places.flatMap(othersFor))];
  const compared = places.length > 0 ? await evidence.compare(places, chosen, others) : [];
  return new Map(
    compared.map(({ place, fits, disputed }) => [
      place,
      others.flatMap((spelling, index) => {
        const setting = settingBetween(chosen, spelling);
        return setting && fits[index] && othersFor(place).includes(spelling)
          ? { spelling, setting, disputed: disputed[index] ?? null }
          : [];
      }),
    ]),
  );
}

/** The first setting that tells two spellings apart. */
function settingBetween({ choices: a = {} }: Spelling, { choices: b = {} }: Spelling): Setting | undefined {
  return (Object.keys(a) as Setting[]).find((setting) => b[setting] !== undefined && a[setting] !== b[setting]);
}
