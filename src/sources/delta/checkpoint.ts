// Reads the actions of a checkpoint: classic, in parts, or V2 with its sidecars.

import { readerOf } from '../../columnar/values.js';
import { isTransient, SqlError } from '../../core/errors.js';
import { pauser } from '../../core/pauses.js';
import { UTC } from '../../core/time-zone.js';
import type { DataType, Field } from '../../core/types.js';
import { arrayType, BIGINT, BOOLEAN, field, INT, mapType, STRING, structType } from '../../core/types.js';
import { formatValue } from '../../core/value-text.js';
import type { MapValue, Value } from '../../core/values.js';
import type { FileVersion } from '../../logical/table.js';
import { assertUnchanged, unreadable } from '../file-system.js';
import { loadFormat, runSurvey } from '../formats.js';
import { readSplit } from '../read-split.js';
import type { Action, AddFile } from './actions.js';
import { actionsIn, checkedAction, malformed, readWhole, resolveUri } from './actions.js';
import type { Checkpoint, DeltaLocation } from './log-folder.js';
import { fileAt, logPathOf } from './log-folder.js';

const struct = (fields: Readonly<Record<string, DataType>>) =>
  structType(Object.entries(fields).map(([name, type]) => field(name, type)));

const TEXTS = arrayType(STRING);
const TEXT_MAP = mapType(STRING, STRING);

const ADD_FIELDS = {
  path: STRING,
  partitionValues: TEXT_MAP,
  size: BIGINT,
  modificationTime: BIGINT,
  stats: STRING,
  deletionVector: struct({
    storageType: STRING,
    pathOrInlineDv: STRING,
    offset: INT,
    sizeInBytes: INT,
    cardinality: BIGINT,
  }),
};

/** A checkpoint's `remove` actions name no file that it adds, so they are not read. */
const OTHER_ACTIONS = {
  protocol: struct({ minReaderVersion: INT, minWriterVersion: INT, readerFeatures: TEXTS, writerFeatures: TEXTS }),
  metaData: struct({
    id: STRING,
    name: STRING,
    description: STRING,
    format: struct({ provider: STRING }),
    schemaString: STRING,
    partitionColumns: TEXTS,
    createdTime: BIGINT,
    configuration: TEXT_MAP,
  }),
  sidecar: struct({ path: STRING }),
  domainMetadata: struct({ domain: STRING, configuration: STRING, removed: BOOLEAN }),
};

const BATCH_ROWS = 8192;

/** A value as a commit's JSON would have it. */
function asJson(value: Value, type: DataType): unknown {
  if (value === null) return undefined;
  switch (type.kind) {
    case 'struct': {
      const object: Record<string, unknown> = {};
      for (const [i, child] of type.fields.entries()) object[child.name] = asJson((value as Value[])[i], child.type);
      return object;
    }
    case 'map':
      return Object.fromEntries(value as MapValue);
    case 'decimal':
      return Number(formatValue(value, type, UTC));
    case 'date':
    case 'timestamp':
    case 'timestamp_ntz':
      return formatValue(value, type, UTC);
    default:
      return typeof value === 'bigint' ? Number(value) : value;
  }
}

/** The type of `stats_parsed`, if the checkpoint has its statistics only in that form. */
function parsedStatisticsTypeOf(columns: readonly Field[]): DataType | undefined {
  const add = columns.find(({ name }) => name === 'add')?.type;
  if (add?.kind !== 'struct' || add.fields.some(({ name }) => name === 'stats')) return undefined;
  return add.fields.find(({ name }) => name === 'stats_parsed')?.type;
}

function withStatisticsAsText(action: Action): Action {
  if (!action.add) return action;
  const { stats_parsed: parsed, ...add } = action.add as AddFile & { stats_parsed?: object };
  return { ...action, add: { ...add, stats: JSON.stringify(parsed) } };
}

async function readParquetActions(file: FileVersion, take: (action: Action) => void): Promise<void> {
  const parquet = await loadFormat('parquet');
  const { columns } = await parquet.inferSchema([file], {}, runSurvey);
  const parsedStatistics = parsedStatisticsTypeOf(columns);
  const add = struct(parsedStatistics ? { ...ADD_FIELDS, stats_parsed: parsedStatistics } : ADD_FIELDS);
  const schema = struct({ add, ...OTHER_ACTIONS }).fields;
  const ordinals = [...schema.keys()];
  const pause = pauser();
  for (const [index, part] of (await parquet.splitsOf(file, schema, {})).entries()) {
    const split = { ...part, file, index, partitionValues: [] };
    const request = { format: 'parquet', options: {}, schema, partitionColumnCount: 0, ordinals, split };
    for await (const batch of readSplit({ ...request, maxBatchRows: BATCH_ROWS })) {
      for (const [ordinal, { name, type }] of schema.entries()) {
        const read = readerOf(batch.columns[ordinal], type);
        for (let row = 0; row < batch.rowCount; row++) {
          const value = read(row);
          if (value === null) continue;
          const action = checkedAction({ [name]: asJson(value, type) }, file.path);
          take(parsedStatistics ? withStatisticsAsText(action) : action);
        }
      }
      await pause();
    }
  }
}

async function readActions(file: FileVersion, table: DeltaLocation, take: (action: Action) => void): Promise<void> {
  table.assertAllowed(file.path);
  if (file.path.endsWith('.json')) {
    for (const action of actionsIn(await readWhole(file), file.path)) take(action);
    return;
  }
  try {
    await readParquetActions(file, take);
  } catch (error) {
    await assertUnchanged(file);
    const failure = unreadable(file.path, error);
    if (isTransient(failure) || failure.condition.startsWith('DELTA_')) throw failure;
    throw new SqlError('DELTA_MALFORMED_LOG', `A checkpoint of the Delta log cannot be used. ${failure.reason}`);
  }
}

export async function readCheckpoint(
  { files }: Checkpoint,
  table: DeltaLocation,
  take: (action: Action) => void,
): Promise<void> {
  const sidecarPaths: string[] = [];
  const takeOrNote = (action: Action) => {
    if (action.sidecar) sidecarPaths.push(resolveUri(action.sidecar.path, logPathOf(table, '_sidecars')));
    else if (!action.remove) take(action);
  };
  for (const file of files) await readActions(file, table, takeOrNote);
  for (const path of sidecarPaths) {
    table.assertAllowed(path);
    const sidecar = await fileAt(path, table);
    if (!sidecar) throw malformed(files[0].path, `needs the sidecar ${path}, which is missing`);
    await readActions(sidecar, table, take);
  }
}
