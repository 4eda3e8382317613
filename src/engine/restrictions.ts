import { join, resolve, sep } from 'node:path';
import { SqlError } from '../core/errors.js';
import { realPathOf } from '../core/real-path.js';
import { SETTINGS, type SettingName, type Settings } from '../core/settings.js';
import { resolvePath } from '../sources/file-system.js';
import { isRemote } from '../sources/paths.js';
import { local } from '../sources/stores/local.js';
import type { Location } from '../sources/stores/store.js';

export type RestrictionOptions = Readonly<{
  /** Refuses whatever changes stored tables, views or files. Temporary views, caching and SET still work. */
  readOnly?: boolean;
  /** The only folders, files, `s3://` prefixes and `sc://host:port` clusters that can be read or written. */
  allowedPaths?: readonly string[];
  /** A statement that runs for longer fails with QUERY_TIMEOUT. */
  queryTimeoutMs?: number;
}>;

/** The longest delay that a timer takes. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
const ENDPOINT = 'fs.s3a.endpoint';

/** These settings bound the memory and disk of all sessions, so a restricted session cannot change them. */
const PROGRAM_SETTINGS: readonly string[] = [
  'spark.driver.maxResultSize',
  'spark.memory.offHeap.size',
  'hearth.cache.maxDiskBytes',
  'hearth.stream.idleSeconds',
] satisfies SettingName[];

const isWithin = (path: string, root: string, separator: string) =>
  path === root || path.startsWith(root.endsWith(separator) ? root : root + separator);

const clusterOf = (url: string) => /^sc:\/\/[^/]*/i.exec(url)?.[0].toLowerCase();

function rootOf(given: string): string {
  const path = clusterOf(given) ?? resolvePath(given);
  return isRemote(path) || clusterOf(path) ? path : realPathOf(path);
}

const invalid = (reason: string) => new SqlError('INVALID_ARGUMENT', `The option ${reason}.`);
const notAllowed = (what: string) => new SqlError('PATH_NOT_ALLOWED', `${what} outside this session's allowedPaths.`);

export class Restrictions {
  readonly isReadOnly: boolean;
  readonly timeoutMs: number | undefined;
  /** The allowed paths, with their links followed on opening. If it is undefined, every path is allowed. */
  readonly #roots: readonly string[] | undefined;
  readonly #endpoint: string | undefined;

  constructor({ readOnly = false, allowedPaths, queryTimeoutMs }: RestrictionOptions, settings: Settings) {
    if (typeof readOnly !== 'boolean') throw invalid('readOnly is true or false');
    if (
      allowedPaths !== undefined &&
      !(Array.isArray(allowedPaths) && allowedPaths.every((p) => typeof p === 'string'))
    )
      throw invalid('allowedPaths is an array of paths');
    if (
      queryTimeoutMs !== undefined &&
      !(typeof queryTimeoutMs === 'number' && queryTimeoutMs > 0 && queryTimeoutMs <= MAX_TIMER_MS)
    )
      throw invalid(`queryTimeoutMs is ${queryTimeoutMs}, not a number above 0 and up to ${MAX_TIMER_MS}`);
    this.isReadOnly = readOnly;
    this.timeoutMs = queryTimeoutMs;
    this.#roots = allowedPaths?.map(rootOf);
    this.#endpoint = settings.explicit.get(`spark.hadoop.${ENDPOINT}`);
  }

  get isAnySet(): boolean {
    return this.isReadOnly || this.#roots !== undefined || this.timeoutMs !== undefined;
  }

  assertWritable(): void {
    if (this.isReadOnly)
      throw new SqlError('READ_ONLY_SESSION', 'The session is readOnly, so it cannot change tables, views or files.');
  }

  /** Called before the path is touched, so that no error tells what is there. */
  assertAllowed({ path, access }: Location): void {
    if (!this.#allows(path)) throw notAllowed(`${path} is`);
    if (this.#roots && access && access[ENDPOINT] !== this.#endpoint)
      throw notAllowed('An S3 endpoint other than that in the settings of Session.open is');
  }

  /** A folder that is allowed may hold links that lead out of it. */
  assertFilesAllowed({ path }: Location, filePaths: Iterable<string>): void {
    if (!this.#roots) return;
    for (const filePath of filePaths) if (!this.#allows(filePath)) throw notAllowed(`${path} leads to files`);
  }

  /** A write may add or delete files anywhere below its target, so all of that must be allowed. */
  async assertWritableAt(location: Location): Promise<void> {
    this.assertWritable();
    this.assertAllowed(location);
    if (!this.#roots || isRemote(location.path)) return;
    const target = realPathOf(location.path);
    await local.list(location, (names) => {
      if (this.#allows(join(target, ...names))) return true;
      throw notAllowed(`${location.path} holds a link that leads`);
    });
  }

  assertClusterAllowed(url: string): void {
    if (this.#roots && !this.#roots.includes(clusterOf(url) ?? '')) throw notAllowed('The cluster of this view is');
  }

  /** Checks a folder in which the engine is asked to keep blocks. */
  assertScratchAllowed(folder: string): void {
    this.assertWritable();
    this.assertAllowed({ path: resolve(folder) });
  }

  assertSettable(name: string, text: string): void {
    if (name === 'spark.local.dir')
      for (const folder of SETTINGS[name].parse(text) ?? []) this.assertScratchAllowed(folder);
    if (this.isAnySet && PROGRAM_SETTINGS.includes(name))
      throw new SqlError('CANNOT_MODIFY_CONFIG', `This session is restricted, so only Session.open can set ${name}.`);
  }

  #allows(path: string): boolean {
    if (!this.#roots) return true;
    // A server or a proxy may resolve `..` in a key.
    if (isRemote(path)) return !path.split('/').includes('..') && this.#roots.some((root) => isWithin(path, root, '/'));
    const real = realPathOf(path);
    return this.#roots.some((root) => isWithin(real, root, sep));
  }
}
