// From a description of files, and their current listing, to the table that plans scan.

import { SqlError } from '../core/errors.js';
import { LruMap } from '../core/lru.js';
import { mapOverlapping } from '../core/map-overlapping.js';
import { sameName } from '../core/names.js';
import { once } from '../core/once.js';
import { timeZone } from '../core/time-zone.js';
import { type Field, holdsInstants, typeSql } from '../core/types.js';
import { digest } from '../logical/canonical.js';
import type { Options } from '../logical/syntax.js';
import type { Split, TableSnapshot } from '../logical/table.js';
import { constantStatistics, contentKeyOf, statisticsOfSplits } from '../logical/table.js';
import type { Inferred, Surveyor } from './format.js';
import { loadFormat } from './formats.js';
import { isLikeSpark } from './like-spark.js';
import type { TableFile } from './list-files.js';
import { flagOption } from './options.js';
import { inferPartitionColumns, partitionValuesOf } from './partitions.js';
import { oncePerVersion } from './per-file.js';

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

const tables = new LruMap<string, TableSnapshot>(MAX_REMEMBERED_TABLES);
const partsOf = oncePerVersion(async (file, format: string, schema: readonly Field[], options: Options) =>
  (await loadFormat(format)).splitsOf(file, schema, options),
);

async function columnsOf(
  spec: TableSpec,
  files: readonly TableFile[],
  options: Options,
  surveyOnWorker: Surveyor,
): Promise<[stored: Field[], partition: Field[], options: Options]> {
  if (!spec.columns && files.length === 0)
    throw new SqlError('UNABLE_TO_INFER_SCHEMA', `There are no files in ${spec.location} to take the columns from.`);
  const format = await loadFormat(spec.format);
  const { columns, options: found }: Inferred = spec.columns
    ? { columns: spec.columns }
    : await format.inferSchema(
        files.map(({ file }) => file),
        options,
        surveyOnWorker,
      );
  const infersPartitions = spec.partitionedBy !== undefined || flagOption(options, 'recursiveFileLookup') !== true;
  const inferred = inferPartitionColumns(
    infersPartitions ? files : [],
    timeZone(options.timezone ?? 'UTC'),
    isLikeSpark(options),
  );
  const partition = (spec.partitionedBy ?? inferred.map(({ name }) => name)).flatMap((name) => {
    const isNamed = (column: Field) => sameName(column.name, name);
    return spec.columns?.find(isNamed) ?? inferred.find(isNamed) ?? [];
  });
  return [
    columns.filter(({ name }) => !partition.some((column) => sameName(column.name, name))),
    partition,
    { ...options, ...found },
  ];
}

async function describe(
  spec: TableSpec,
  files: readonly TableFile[],
  version: string,
  given: Options,
  surveyOnWorker: Surveyor,
): Promise<TableSnapshot> {
  const format = await loadFormat(spec.format);
  const [stored, partition, options] = await columnsOf(spec, files, given, surveyOnWorker);
  // Nothing keeps a file from holding NULLs, whatever the table declares.
  const schema = [...stored, ...partition].map((column) => ({ ...column, nullable: true }));
  const { timezone, ...zoneFree } = options;
  const relevant = (format.usesTimeZone ? schema : partition).some(({ type }) => holdsInstants(type))
    ? options
    : zoneFree;
  const identity = digest(
    JSON.stringify([
      spec.location,
      spec.format,
      // In Parquet, all that `likeSpark` changes is in the schema.
      Object.entries(relevant)
        .filter(([name]) => name !== 'likespark' || spec.format !== 'parquet')
        .sort(),
      schema.map(({ name, type }) => [name, typeSql(type)]),
      partition.length,
    ]),
  );
  const splits: Split[] = [];
  const zone = timeZone(timezone ?? 'UTC');
  const partsByFile = await mapOverlapping(files, ({ file }) => partsOf(file, spec.format, stored, options));
  // Two paths may lead to one file. Its parts are then numbered on, so that no two splits have the same key.
  const partCounts = new Map<string, number>();
  for (const [position, listed] of files.entries()) {
    const { file } = listed;
    const parts = partsByFile[position];
    const firstIndex = partCounts.get(file.path) ?? 0;
    partCounts.set(file.path, firstIndex + parts.length);
    const partitionValues = partitionValuesOf(listed, partition, zone);
    const constants = partitionValues.map(constantStatistics);
    for (const [index, part] of parts.entries())
      splits.push({
        ...part,
        file,
        index: firstIndex + index,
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
    givenOptions: spec.options,
    schema,
    partitionColumnCount: partition.length,
    splits,
    statistics: once(() => statisticsOfSplits(splits, schema)),
  };
}

/** Files are opened only when they are new or have changed. Large ones are surveyed on workers. */
export async function loadFileTable(
  spec: TableSpec,
  files: readonly TableFile[],
  sessionZone: () => string,
  surveyOnWorker: Surveyor,
): Promise<TableSnapshot> {
  const version = digest(files.map(({ file }) => contentKeyOf(file)).join('\0'));
  // Finding the machine's zone starts Intl, which takes longer than reading a large footer.
  const mayUseZone =
    (await loadFormat(spec.format)).usesTimeZone ||
    spec.partitionedBy?.length ||
    files.some(({ folders }) => folders.length > 0);
  const options = mayUseZone ? { timezone: sessionZone(), ...spec.options } : spec.options;
  const key = JSON.stringify([spec, options.timezone, files[0]?.file.access]);
  const known = tables.get(key);
  return known?.version === version
    ? known
    : tables.set(key, await describe(spec, files, version, options, surveyOnWorker));
}
