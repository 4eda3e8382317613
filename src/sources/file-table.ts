// From a description of files, and their current listing, to the table that plans scan.
import { SqlError } from '../core/errors.js';
import { LruMap } from '../core/lru.js';
import { timeZone } from '../core/time-zone.js';
import { containsType, type Field, typeSql } from '../core/types.js';
import { digest } from '../logical/canonical.js';
import type { Options } from '../logical/syntax.js';
import type { FileTable, Split } from '../logical/table.js';
import { type ListedFile, unreadable } from './file-system.js';
import { loadFormat } from './formats.js';
import { inferPartitionColumns, partitionValuesOf } from './partitions.js';

export type TableSpec = Readonly<{
  label: string;
  /** Tells these files from all others: a path, or a managed table's id. */
  location: string;
  format: string;
  options: Options;
  /** Inferred when absent. */
  columns?: readonly Field[];
  /** Inferred from the folders when absent. */
  partitionedBy?: readonly string[];
}>;

const MAX_REMEMBERED_TABLES = 500;
const MAX_REMEMBERED_FILES = 50_000;

const tables = new LruMap<string, FileTable>(MAX_REMEMBERED_TABLES);
const splitsByFile = new LruMap<string, Pick<Split, 'rowCount' | 'statistics' | 'location'>[]>(MAX_REMEMBERED_FILES);

const sameName = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();
const holdsInstants = ({ type }: Field) => containsType(type, ({ kind }) => kind === 'timestamp');

async function columnsOf(
  spec: TableSpec,
  files: readonly ListedFile[],
  options: Options,
): Promise<[stored: Field[], partition: Field[]]> {
  if (!spec.columns && files.length === 0)
    throw new SqlError('UNABLE_TO_INFER_SCHEMA', `There are no files in ${spec.location} to take the columns from.`);
  const format = await loadFormat(spec.format);
  const columns =
    spec.columns ??
    (
      await format.inferSchema(
        files.map(({ file }) => file),
        options,
      )
    ).columns;
  const inferred = inferPartitionColumns(files, timeZone('UTC'));
  const partition = (spec.partitionedBy ?? inferred.map(({ name }) => name)).flatMap((name) => {
    const isNamed = (column: Field) => sameName(column.name, name);
    return spec.columns?.find(isNamed) ?? inferred.find(isNamed) ?? [];
  });
  return [columns.filter(({ name }) => !partition.some((column) => sameName(column.name, name))), partition];
}

async function describe(
  spec: TableSpec,
  files: readonly ListedFile[],
  version: string,
  options: Options,
): Promise<FileTable> {
  const format = await loadFormat(spec.format);
  const [stored, partition] = await columnsOf(spec, files, options);
  // Nothing keeps a file from holding NULLs, whatever the table declares.
  const schema = [...stored, ...partition].map((column) => ({ ...column, nullable: true }));
  const { timezone, ...zoneFree } = options;
  const relevant = (format.usesTimeZone ? schema : partition).some(holdsInstants) ? options : zoneFree;
  const identity = digest(
    JSON.stringify([
      spec.location,
      spec.format,
      Object.entries(relevant).sort(),
      schema.map(({ name, type }) => [name, typeSql(type)]),
      partition.length,
    ]),
  );
  const splits: Split[] = [];
  for (const listed of files) {
    const { file } = listed;
    const key = `${identity} ${file.version} ${file.path}`;
    const parts =
      splitsByFile.get(key) ??
      splitsByFile.set(
        key,
        await format.splitsOf(file, stored, options).catch((error) => Promise.reject(unreadable(file.path, error))),
      );
    const partitionValues = partitionValuesOf(listed, partition, timeZone(timezone ?? 'UTC'));
    const constants = partitionValues.map((value) => ({
      bounds: [value, value] as const,
      mayHaveNull: value === null,
      isConstant: true,
    }));
    for (const [index, part] of parts.entries())
      splits.push({
        ...part,
        file,
        index,
        partitionValues,
        statistics: [...stored.map((_, i) => part.statistics?.[i]), ...constants],
      });
  }
  return {
    label: spec.label,
    identity,
    version,
    format: spec.format,
    options,
    schema,
    partitionColumnCount: partition.length,
    splits,
  };
}

/** Files are opened only when they are new or have changed. */
export async function loadFileTable(
  spec: TableSpec,
  files: readonly ListedFile[],
  sessionZone: string,
): Promise<FileTable> {
  const version = digest(files.map(({ file }) => `${file.path}\0${file.version}`).join('\0'));
  const key = JSON.stringify([spec, sessionZone]);
  const known = tables.get(key);
  return known?.version === version
    ? known
    : tables.set(key, await describe(spec, files, version, { timezone: sessionZone, ...spec.options }));
}
