// Recognises Delta Lake, Iceberg and Hudi tables. Their folders hold Parquet files, but a log says which of those count.
// Reading them as plain files would bring back deleted rows, and writing plain files would damage the table.
import { SqlError } from '../core/errors.js';
import { mapOverlapping } from '../core/map-overlapping.js';
import { storeOf, unreadable } from './file-system.js';
import { ancestorsOf, isRemote, joinPath } from './paths.js';
import { type Entry, isForbidden, type Location } from './stores/store.js';

/** `logFile` is what must be in a log folder whose name is too common to tell by itself. */
type Kind = Readonly<{ name: string; logFolder: string; logFile?: RegExp }>;
type LakeTable = Readonly<{ kind: Kind; path: string }>;
/** A folder that may be a table, and the names that lead to it from the listed one. */
type Sighting = Readonly<{ kind: Kind; names: readonly string[] }>;

export const DELTA_LOG = '_delta_log';

const KINDS: readonly Kind[] = [
  { name: 'a Delta Lake table', logFolder: DELTA_LOG },
  { name: 'a Hudi table', logFolder: '.hoodie' },
  { name: 'an Iceberg table', logFolder: 'metadata', logFile: /\.metadata\.json(\.gz)?$|^version-hint\.text$/ },
];

async function exists({ kind, path }: LakeTable, location: Location): Promise<boolean> {
  const log = { ...location, path: joinPath(path, [kind.logFolder]) };
  try {
    const store = await storeOf(log);
    if (!kind.logFile) return await store.isFolder(log);
    return (await store.listChildren(log, ''))?.some(({ name }) => kind.logFile!.test(name)) ?? false;
  } catch (error) {
    if (!isForbidden(error)) throw unreadable(log.path, error);
    // A disk refuses only what is there. S3 refuses whatever lies outside the prefixes that we may list.
    return !isRemote(log.path) && !kind.logFile;
  }
}

export const isDeltaTable = (location: Location) => exists({ kind: KINDS[0], path: location.path }, location);

/** Finds the tables that a listing lies in or holds. */
export class LakeTableSearch {
  readonly #seen = new Map<string, Sighting>();

  constructor(private readonly location: Location) {}

  /** Takes the names that lead to each file and folder that the listing passes, hidden ones included. */
  notice(names: readonly string[]): void {
    const kind = KINDS.find(({ logFolder }) => logFolder === names.at(-1));
    if (kind) this.#seen.set(names.join('/'), { kind, names: names.slice(0, -1) });
  }

  /** `entries` are the files that would be read. Files within a log may be, and so may one file that is named. */
  async assertReadable(entries: readonly Entry[], isPattern: boolean): Promise<void> {
    if (entries[0]?.names.length === 0) return;
    const around = await this.#possibleTablesAround(isPattern);
    const readsData = ({ kind, names: root }: Sighting) =>
      !isPattern ||
      entries.some(({ names }) => root.every((name, i) => names[i] === name) && names[root.length] !== kind.logFolder);
    const table = await this.#firstThatExists([
      ...around.filter(({ kind, names }) => names[0] !== kind.logFolder),
      ...this.#possibleTablesWithin(readsData),
    ]);
    if (!table) return;
    const limit = table.kind.logFolder === DELTA_LOG ? 'is read only as a whole, by that path' : 'Hearth cannot read';
    throw new SqlError(
      'DATA_SOURCE_NOT_FOUND',
      `${table.path} is ${table.kind.name}, which ${limit}. Its files may hold deleted rows; to read them all the same, name the format 'parquet'.`,
    );
  }

  async assertWritable(): Promise<void> {
    const around = await this.#possibleTablesAround(false);
    const table = await this.#firstThatExists([...around, ...this.#possibleTablesWithin(() => true)]);
    if (table)
      throw new SqlError(
        'UNSUPPORTED_OVERWRITE.PATH',
        `${table.path} is ${table.kind.name}, which writing plain files to ${this.location.path} would damage.`,
      );
  }

  /** The listing for a pattern may leave out the log in its own folder, so then that folder is included. */
  async #possibleTablesAround(includesOwnFolder: boolean) {
    const path = (await storeOf(this.location)).realPath(this.location.path);
    const folders = [...(includesOwnFolder ? [{ path, names: [] }] : []), ...ancestorsOf(path)];
    return folders.flatMap((folder) => KINDS.map((kind) => ({ ...folder, kind })));
  }

  #possibleTablesWithin(matters: (seen: Sighting) => boolean): LakeTable[] {
    return [...this.#seen.values()]
      .filter(matters)
      .map(({ kind, names }) => ({ kind, path: joinPath(this.location.path, names) }));
  }

  async #firstThatExists(tables: readonly LakeTable[]): Promise<LakeTable | undefined> {
    const answers = await mapOverlapping(tables, (table) => exists(table, this.location));
    return tables[answers.indexOf(true)];
  }
}
