import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { Export } from '../project/dbt/materialization.js';
import type { Relation } from '../project/relations.js';
import { identifier, qualified, raw, sql } from '../sql/sql.js';
import { workPath } from '../store/paths.js';
import { replaceWithText } from '../store/replace-file.js';
import { asSqlError } from '../warehouse/sql-error.js';
import type { Workshop } from './workshop.js';

/** The files of external models. They are written beside their place, and take it only once the build is published. */
export class Exports {
  readonly #directory: string;
  readonly #ledger: string;
  readonly #drafts = new Map<string, Relation>();

  constructor(directory: string) {
    this.#directory = directory;
    this.#ledger = join(workPath(directory), 'exports.json');
  }

  async write(workshop: Workshop, relation: Relation): Promise<void> {
    const settings = relation.export;
    if (!settings) return;
    const { database, problems } = workshop;
    const { format, partitionBy, place } = settings;
    const path = this.#placeFor(workshop, relation, settings);
    const twin = this.#drafts.get(path);
    if (twin) return problems.add(place, `"${twin.name}" is also written to ${relative(this.#directory, path)}.`);
    this.#drafts.set(path, relation);
    await rm(draftOf(path), { recursive: true, force: true });
    await mkdir(partitionBy.length > 0 ? draftOf(path) : dirname(path), { recursive: true });
    const options = [
      sql`format ${format}`,
      ...(partitionBy.length > 0
        ? [sql`partition_by (${partitionBy.map(({ text }) => identifier(text.replaceAll('"', '')))})`]
        : []),
      ...settings.options.map(
        ({ key, value }) =>
          sql`${identifier(key.text)} ${/^('.+'|\d+|true|false)$/i.test(value.text) ? raw(value.text) : value.text}`,
      ),
    ];
    await database
      .run(sql`copy ${qualified(relation.stored)} to ${draftOf(path)} (${options})`)
      .catch((error) => problems.add(place, ...asSqlError(error).parts));
  }

  /** Gives the paths that were written. */
  async commit(): Promise<string[]> {
    if (this.#drafts.size === 0) return [];
    const written = this.#written();
    // Both are listed ahead, so that whichever a killed build leaves in place is still known as ours.
    for (const path of this.#drafts.keys())
      written[relative(this.#directory, path)] = [path, draftOf(path)].map(fingerprintOf);
    await replaceWithText(this.#ledger, JSON.stringify(written));
    for (const path of this.#drafts.keys()) {
      // One file replaces another in one step. A folder has to make way first.
      const aside = `${draftOf(path)}.old`;
      await rm(aside, { recursive: true, force: true });
      const isFolder = [path, draftOf(path)].some((it) => statSync(it, { throwIfNoEntry: false })?.isDirectory());
      if (isFolder && existsSync(path)) await rename(path, aside);
      await rename(draftOf(path), path);
      await rm(aside, { recursive: true, force: true });
    }
    return [...this.#drafts.keys()];
  }

  async discard(): Promise<void> {
    await Promise.allSettled(
      [...this.#drafts.keys()].map((path) => rm(draftOf(path), { recursive: true, force: true })),
    );
  }

  /** Only what an earlier build wrote, and nothing has changed since, is replaced. */
  #placeFor({ project, problems }: Workshop, { name, stored }: Relation, settings: Export): string {
    const ending = settings.partitionBy.length > 0 ? '' : `.${settings.format}`;
    const fallback = join(this.#directory, 'target', 'external', name + ending);
    const root = project.setUp.profile.externalRoot ?? (settings.isExternal ? '.' : undefined);
    const wanted = settings.location?.text ?? (root && `${root}/${stored.table}${ending}`);
    if (!wanted) return fallback;
    const path = resolve(this.#directory, wanted);
    const isRemote = /^\w+:\/\//.test(wanted);
    if (
      !isRemote &&
      [fingerprintOf(undefined), ...(this.#written()[relative(this.#directory, path)] ?? [])].includes(
        fingerprintOf(path),
      )
    )
      return path;
    const cause = isRemote
      ? 'writing to a URL is not supported'
      : `${wanted} was written by something else, and is left alone until you delete it`;
    problems.note(
      settings.location?.placeOf() ?? settings.place,
      `${cause}. The files are in ${relative(this.#directory, fallback)}.`,
    );
    return fallback;
  }

  #written(): Record<string, string[]> {
    return existsSync(this.#ledger) ? JSON.parse(readFileSync(this.#ledger, 'utf8')) : {};
  }
}

/** It keeps the end of the name, from which the engine takes the compression. */
function draftOf(path: string): string {
  return join(dirname(path), `.draft-${basename(path)}`);
}

/** The same for nothing and for an empty folder. */
function fingerprintOf(path: string | undefined): string {
  const hash = createHash('sha256');
  function add(at: string, name: string): void {
    const entry = statSync(at, { throwIfNoEntry: false });
    if (entry?.isDirectory()) for (const child of readdirSync(at).sort()) add(join(at, child), `${name}/${child}`);
    else if (entry) hash.update(`${name} ${entry.size} ${entry.mtimeMs}\n`);
  }
  if (path) add(path, '');
  return hash.digest('hex');
}
