// DESCRIBE HISTORY and DESCRIBE DETAIL, with the columns that Delta Lake gives them in Spark.

import { qualifierOf } from '../catalog/definitions.js';
import { SqlError } from '../core/errors.js';
import type { DataType } from '../core/types.js';
import { arrayType, BIGINT, BOOLEAN, field, INT, mapType, STRING, structType, TIMESTAMP } from '../core/types.js';
import type { Value } from '../core/values.js';
import { DeltaProvider } from '../engine/providers/delta.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { TableQuery } from '../logical/syntax.js';
import type { Protocol } from '../sources/delta/actions.js';
import { isRemote } from '../sources/paths.js';
import { shownPairs } from './describe.js';
import type { Command } from './output.js';
import { outputOfRows } from './output.js';

const TEXTS = arrayType(STRING);
const TEXT_MAP = mapType(STRING, STRING);
const textsStruct = (names: string) => structType(names.split(' ').map((name) => field(name, STRING)));

/** They follow `version` and `timestamp`, and have the names that a commit has for them. */
const COMMIT_INFO_COLUMNS = [
  field('userId', STRING),
  field('userName', STRING),
  field('operation', STRING),
  field('operationParameters', TEXT_MAP),
  field('job', textsStruct('jobId jobName jobRunId runId jobOwnerId triggerType')),
  field('notebook', textsStruct('notebookId')),
  field('clusterId', STRING),
  field('readVersion', BIGINT),
  field('isolationLevel', STRING),
  field('isBlindAppend', BOOLEAN),
  field('operationMetrics', TEXT_MAP),
  field('userMetadata', STRING),
  field('engineInfo', STRING),
];

/** The features that came before tables listed them, each with the writer version that brought it. */
const OLD_FEATURES = {
  appendOnly: 2,
  invariants: 2,
  checkConstraints: 3,
  changeDataFeed: 4,
  generatedColumns: 4,
  columnMapping: 5,
  identityColumns: 6,
};

/** A writer may put anything in a commit's description. What does not fit the type is NULL. */
function valueOfJson(json: unknown, type: DataType): Value {
  if (json === null || json === undefined) return null;
  const object = typeof json === 'object' ? (json as Record<string, unknown>) : undefined;
  switch (type.kind) {
    case 'string':
      return typeof json === 'string' ? json : JSON.stringify(json);
    case 'boolean':
      return typeof json === 'boolean' ? json : null;
    case 'map':
      return object ? Object.entries(object).map(([key, value]) => [key, valueOfJson(value, STRING)]) : null;
    case 'struct':
      return object ? type.fields.map((child) => valueOfJson(object[child.name], child.type)) : null;
    default:
      return Number.isSafeInteger(json) ? BigInt(json as number) : null;
  }
}

const timestampOf = (timeMs: number | undefined) =>
  Number.isFinite(timeMs) ? BigInt(Math.floor(timeMs!)) * 1000n : null;

async function openDelta(source: TableQuery, statement: string, context: StatementContext) {
  const table = await context.loader.objectOf(source);
  const provider = table.kind === 'table' ? context.loader.providerOf(table) : undefined;
  if (!(provider instanceof DeltaProvider))
    throw new SqlError(
      'DELTA_ONLY_OPERATION',
      `${statement} needs a Delta Lake table in files of its own, and \`${table.name}\` is none. A table in the store has no log.`,
      source.span,
    );
  const opened = await context.execution.waitFor(provider.open());
  return { table, ...opened, delta: await import('../sources/delta/index.js') };
}

export const describeHistory: Command<'DescribeHistory'> = async ({ source, limit }, context) => {
  const { location, state, delta } = await openDelta(source, 'DESCRIBE HISTORY', context);
  const history = await context.execution.waitFor(delta.historyOf(location, state, limit ?? Number.POSITIVE_INFINITY));
  return outputOfRows(
    [field('version', BIGINT), field('timestamp', TIMESTAMP), ...COMMIT_INFO_COLUMNS],
    history.map(({ version, timeMs, info }) => [
      BigInt(version),
      timestampOf(timeMs),
      ...COMMIT_INFO_COLUMNS.map(({ name, type }) => valueOfJson(info[name], type)),
    ]),
  );
};

function featuresOf({ minWriterVersion, readerFeatures, writerFeatures }: Protocol): string[] {
  const implied = Object.entries(OLD_FEATURES).flatMap(([name, since]) => (since <= minWriterVersion ? name : []));
  return [...new Set([...(readerFeatures ?? []), ...(writerFeatures ?? implied)])].sort();
}

export const describeDetail: Command<'DescribeDetail'> = async ({ source }, context) => {
  const { table, location, state, delta } = await openDelta(source, 'DESCRIBE DETAIL', context);
  const { metadata, protocol, files, clusteringColumns } = state;
  const [last] = await context.execution.waitFor(delta.historyOf(location, state, 1));
  const { columns } = delta.deltaSchemaOf(state, location);
  const nameOfPhysical = (physical: string) =>
    columns.find(({ mapped }) => mapped.physicalName === physical)?.name ?? physical;
  const details: [name: string, type: DataType, value: Value][] = [
    ['format', STRING, 'delta'],
    ['id', STRING, valueOfJson(metadata.id, STRING)],
    ['name', STRING, table.database ? qualifierOf(table).join('.') : valueOfJson(metadata.name, STRING)],
    ['description', STRING, valueOfJson(metadata.description, STRING)],
    ['location', STRING, isRemote(location.path) ? location.path : `file:${location.path}`],
    ['createdAt', TIMESTAMP, timestampOf(metadata.createdTime)],
    ['lastModified', TIMESTAMP, timestampOf(last?.timeMs)],
    ['partitionColumns', TEXTS, metadata.partitionColumns ?? []],
    [
      'clusteringColumns',
      TEXTS,
      clusteringColumns.map(([first, ...rest]) => [nameOfPhysical(first), ...rest].join('.')),
    ],
    ['numFiles', BIGINT, BigInt(files.size)],
    ['sizeInBytes', BIGINT, BigInt([...files.values()].reduce((sum, { size }) => sum + size, 0))],
    ['properties', TEXT_MAP, shownPairs(metadata.configuration ?? {})],
    ['minReaderVersion', INT, protocol.minReaderVersion],
    ['minWriterVersion', INT, protocol.minWriterVersion ?? null],
    ['tableFeatures', TEXTS, featuresOf(protocol)],
  ];
  return outputOfRows(
    details.map(([name, type]) => field(name, type)),
    [details.map(([, , value]) => value)],
  );
};
