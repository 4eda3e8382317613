// From the state of a Delta log to the table that plans scan. No data file is opened: a split names a range of a file's
// bytes, and `parts.ts` finds its row groups when it is read.

import type { ColumnStatistics } from '../../columnar/statistics.js';
import { SqlError } from '../../core/errors.js';
import { LruMap } from '../../core/lru.js';
import { once } from '../../core/once.js';
import type { TimeZone } from '../../core/time-zone.js';
import { timeZone } from '../../core/time-zone.js';
import type { Field } from '../../core/types.js';
import { field, holdsInstants, STRING, typeSql } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { converterOf } from '../../functions/cast/converters.js';
import { digest } from '../../logical/canonical.js';
import type { Split, TableSnapshot, TableStatistics } from '../../logical/table.js';
import { constantStatistics, statisticsOfSplits } from '../../logical/table.js';
import { indexOfName } from '../schema-merge.js';
import type { Location } from '../stores/store.js';
import type { AddFile, DeletionVector, Metadata, Protocol } from './actions.js';
import { uniqueIdOf } from './actions.js';
import type { MappedField } from './column-mapping.js';
import { vectorPathOf } from './deletion-vectors.js';
import type { LogState } from './log.js';
import { versionKeyOf } from './log.js';
import type { DeltaSchema } from './schema.js';
import { schemaOf } from './schema.js';
import { fileStatisticsOf, guessedRowCountOf } from './statistics.js';

/** What the reader of a split needs to know of its table. */
export type DeltaLayout = Readonly<{ columns: readonly MappedField[]; mapsById: boolean }>;

/** The `location` of a split. */
export type DeltaSplit = Readonly<{
  layout: DeltaLayout;
  /** By ordinal, with gaps for the columns that are stored. */
  partitionValues: readonly (Value | undefined)[];
  /** The file is cut into this many ranges of equal size, of which the split's `index` names one. */
  rangeCount: number;
  deletionVector?: DeletionVector;
  vectorPath?: string;
}>;

type Partition = Readonly<{
  values: readonly (Value | undefined)[];
  statistics: readonly (ColumnStatistics | undefined)[];
}>;

export type DeltaTableSpec = Readonly<{
  label: string;
  table: Location;
  /** For partition values that are times without a zone. */
  sessionZone(): string;
  refreshId?: string;
  /** The statement chose the version, so the table is another than the one that follows the log. */
  isPinned: boolean;
}>;

const RANGE_BYTES = 32 << 20;
const GUESSED_BYTES_PER_ROW = 50;
const MAX_SPLITS_FOR_ESTIMATES = 500;
const NO_VALUES: readonly Value[] = [];

/** Makes the splits of files under one schema. It remembers them, so a new version costs only its new files. */
class SplitMaker {
  readonly #layout: DeltaLayout;
  readonly #partitions = new Map<string, Partition>();
  readonly #splits = new WeakMap<AddFile, readonly Split[]>();

  constructor(
    private readonly schema: DeltaSchema,
    private readonly spec: DeltaTableSpec,
    private readonly zone: TimeZone,
  ) {
    this.#layout = { columns: schema.columns.map(({ mapped }) => mapped), mapsById: schema.mapsById };
  }

  splitsOf(add: AddFile, path: string): readonly Split[] {
    if (!this.#splits.has(add)) this.#splits.set(add, this.#describe(add, path));
    return this.#splits.get(add)!;
  }

  #describe(add: AddFile, path: string): Split[] {
    const { table, refreshId } = this.spec;
    const deletionVector = add.deletionVector ?? undefined;
    const texts = this.#partitionTextsOf(add);
    const partitionKey = JSON.stringify(texts);
    if (!this.#partitions.has(partitionKey)) this.#partitions.set(partitionKey, this.#partitionOf(texts, path));
    const partition = this.#partitions.get(partitionKey)!;
    // The protocol never lets a data file change, so the log's words for it are its version.
    const version = `${add.size} ${add.modificationTime} ${uniqueIdOf(deletionVector)} ${partitionKey}`;
    const file = { path, byteCount: add.size, version, refreshId, access: table.access };
    const rangeCount = Math.max(1, Math.ceil(add.size / RANGE_BYTES));
    const location: DeltaSplit = {
      layout: this.#layout,
      partitionValues: partition.values,
      rangeCount,
      deletionVector,
      vectorPath: deletionVector && vectorPathOf(deletionVector, table.path, path),
    };
    const storedRows = guessedRowCountOf(add.stats) ?? add.size / GUESSED_BYTES_PER_ROW;
    const rowCount = Math.max(1, Math.ceil((storedRows - (deletionVector?.cardinality ?? 0)) / rangeCount));
    const statistics = fileStatisticsOf(add.stats, this.schema.columns, partition.statistics);
    const splits: Split[] = [];
    for (let index = 0; index < rangeCount; index++)
      splits.push({ file, index, rowCount, statistics, partitionValues: NO_VALUES, location });
    return splits;
  }

  /** An empty text stands for NULL, whatever the type. */
  #partitionTextsOf({ partitionValues }: AddFile): (string | null)[] {
    const names = Object.keys(partitionValues ?? {});
    return this.schema.partitionOrdinals.map((ordinal) => {
      const at = indexOfName(names, this.schema.columns[ordinal].mapped.physicalName);
      return at < 0 ? null : String(partitionValues![names[at]] ?? '') || null;
    });
  }

  #partitionOf(texts: readonly (string | null)[], path: string): Partition {
    const values: Value[] = [];
    const statistics: ColumnStatistics[] = [];
    for (const [i, ordinal] of this.schema.partitionOrdinals.entries()) {
      const { name, type } = this.schema.columns[ordinal];
      const text = texts[i];
      values[ordinal] = text === null ? null : converterOf(STRING, type, this.zone, true)(text);
      if (text !== null && values[ordinal] === null)
        throw new SqlError(
          'DELTA_PARTITION_COLUMN_CAST_FAILED',
          `The log gives \`${name}\` the value '${text}' for ${path}, which is not a valid ${typeSql(type)}.`,
        );
      statistics[ordinal] = constantStatistics(values[ordinal]);
    }
    return { values, statistics };
  }
}

/** Takes the bounds from a sample, so that planning does not parse the statistics of every file. */
function estimatesOf(splits: readonly Split[], schema: readonly Field[]): TableStatistics {
  const step = Math.ceil(splits.length / MAX_SPLITS_FOR_ESTIMATES);
  const sample = splits.filter((_, i) => i % step === 0 || i === splits.length - 1);
  const rowCount = splits.reduce((sum, split) => sum + split.rowCount, 0);
  return { rowCount, columns: statisticsOfSplits(sample, schema).columns };
}

const MAX_READINGS = 8;
const schemas = new WeakMap<Metadata, Readonly<{ protocol: Protocol; schema: DeltaSchema }>>();
const makers = new WeakMap<DeltaSchema, LruMap<string, SplitMaker>>();
const snapshots = new WeakMap<LogState, LruMap<string, TableSnapshot>>();

function remembered<Owner extends object, T>(
  all: WeakMap<Owner, LruMap<string, T>>,
  owner: Owner,
  key: string,
  make: () => T,
): T {
  if (!all.has(owner)) all.set(owner, new LruMap(MAX_READINGS));
  const own = all.get(owner)!;
  return own.get(key) ?? own.set(key, make());
}

/** It is the same object for the versions between which no commit changed it. */
export function deltaSchemaOf(state: LogState, { path }: Location): DeltaSchema {
  const { metadata, protocol } = state;
  if (schemas.get(metadata)?.protocol !== protocol) schemas.set(metadata, { protocol, schema: schemaOf(state, path) });
  return schemas.get(metadata)!.schema;
}

/** Gives the same object for as long as the state and the spec are the same. */
export function deltaSnapshotOf(state: LogState, spec: DeltaTableSpec): TableSnapshot {
  const { label, table, refreshId = '', isPinned } = spec;
  const deltaSchema = deltaSchemaOf(state, table);
  const { columns, partitionOrdinals, mapsById } = deltaSchema;
  const usesZone = partitionOrdinals.some((ordinal) => holdsInstants(columns[ordinal].type));
  const zone = usesZone ? spec.sessionZone() : 'UTC';
  const reading = `${zone} ${refreshId}`;
  return remembered(snapshots, state, `${reading} ${label} ${isPinned}`, () => {
    const maker = remembered(makers, deltaSchema, reading, () => new SplitMaker(deltaSchema, spec, timeZone(zone)));
    const splits: Split[] = [];
    for (const [path, add] of state.files) splits.push(...maker.splitsOf(add, path));
    const schema = columns.map(({ name, type }) => field(name, type));
    const source = [table.path, table.access?.['fs.s3a.endpoint'], state.metadata.id, isPinned && state.version];
    const layout = [columns.map(({ mapped }) => mapped), partitionOrdinals, mapsById, zone];
    return {
      label: isPinned ? `${label}@v${state.version}` : label,
      identity: digest(JSON.stringify(['delta', source, layout])),
      version: digest(`${versionKeyOf(state)} ${refreshId}`),
      format: 'delta',
      options: {},
      schema,
      // Delta's partition columns keep their places among the others, so the splits give them by their mappings.
      partitionColumnCount: 0,
      splits,
      statistics: once(() => estimatesOf(splits, schema)),
    };
  });
}

/** The data files and the files of deletion vectors. */
export function* pathsReadBy({ splits }: TableSnapshot): Iterable<string> {
  for (const { file, location } of splits) {
    const { vectorPath } = location as DeltaSplit;
    yield file.path;
    if (vectorPath) yield vectorPath;
  }
}
