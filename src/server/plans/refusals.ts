// What the server does not do, by the protocol's name for it, and what to do instead.
import { SqlError, unsupported } from '../../core/errors.js';

const NO_CODE = 'Hearth never runs code that a client sends.';
const USE_FUNCTIONS = `${NO_CODE} Use built-in functions, or define one in SQL with CREATE TEMPORARY FUNCTION.`;
const USE_CLIENT = `${NO_CODE} Fetch the rows with toPandas() or toArrow(), and return the result with createDataFrame().`;
const USE_BATCHES = 'Run a batch query again instead: it sees new files and rows, and a cache of it reads only those.';

const REFUSALS: readonly (readonly [kinds: string, subcondition: string, feature: string, advice: string])[] = [
  ['userFunction registerFunction', 'CLIENT_CODE', 'A Python, Scala or Java UDF', USE_FUNCTIONS],
  ['userTableFunction registerTableFunction', 'CLIENT_CODE', 'A Python UDTF', USE_CLIENT],
  ['userDataSource registerDataSource', 'CLIENT_CODE', 'A Python data source', USE_CLIENT],
  ['mapPartitions', 'CLIENT_CODE', 'A function over partitions (mapInPandas, mapInArrow, foreach)', USE_CLIENT],
  ['mapGroups mapCogroups', 'CLIENT_CODE', 'A function over groups (applyInPandas, applyInArrow)', USE_CLIENT],
  ['artifact', 'CLIENT_CODE', 'Adding an artifact', `${NO_CODE} It reads files from its own machine, or from S3.`],
  [
    'readStream writeStream watermark mapGroupsWithState streamingQuery streamingQueries streamingListener pipeline',
    'STREAMING',
    'Streaming',
    USE_BATCHES,
  ],
  [
    'machineLearning',
    'MACHINE_LEARNING',
    'Spark ML, with its vectors and other user-defined types,',
    'Fetch the features with toPandas() or toArrow(), and train in your own process.',
  ],
  ['asOfJoin', 'AS_OF_JOIN', 'An as-of join', 'Use lateralJoin with orderBy and limit(1).'],
  ['partitionId', 'PARTITION_BY_ID', 'repartitionById', 'Use repartition with the same column.'],
];

export function refusalOf(kind: string | undefined): SqlError {
  const found = REFUSALS.find(([kinds]) => kinds.split(' ').includes(kind ?? ''));
  if (!found)
    return unsupported(
      kind ? `In this place, the request \`${kind}\`` : 'A part of this request, which is unknown to Hearth,',
    );
  const [, subcondition, feature, advice] = found;
  return new SqlError(`UNSUPPORTED_FEATURE.${subcondition}`, `${feature} is not supported. ${advice}`);
}
