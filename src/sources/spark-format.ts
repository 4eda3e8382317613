// The `spark` source: the answer of a query on a cluster, as a table of one split. Each read runs the query again.
import { randomUUID } from 'node:crypto';
import { SqlError } from '../core/errors.js';
import { type Field, structType, typeSql } from '../core/types.js';
import type { Options } from '../logical/syntax.js';
import type { TableSnapshot } from '../logical/table.js';
import { splitStatements } from '../parser/parse.js';
import { parseConnectionString } from '../remote/connection-string.js';
import { Operation } from '../remote/operation.js';
import { SparkSession } from '../remote/spark-session.js';
import { IMMUTABLE } from './file-system.js';
import type { FileFormat } from './format.js';

/** The size is not known. This guess sends the read to a worker, and keeps the rows from being a join's small side. */
const ASSUMED_ROW_COUNT = 1_000_000;
const CANCEL_CHECK_MS = 25;
const OPTIONS = ['url', 'query'];

const shapeOf = (schema: readonly Field[]) => typeSql(structType(schema));

/** As a subquery it cannot be a command, which the server would run at each look. */
function relationOf(query: string) {
  const { statements } = splitStatements(`${query}\n;`);
  return { sql: { text: `SELECT * FROM (\n${statements.length === 1 ? statements[0] : query}\n)` } };
}

async function connect(url: string, zone: string, signal?: AbortSignal): Promise<SparkSession> {
  const session = new SparkSession(parseConnectionString(url));
  try {
    await session.start([['spark.sql.session.timeZone', zone]], signal);
    return session;
  } catch (error) {
    await session.close();
    throw error;
  }
}

/** Asks only for the columns. */
export async function loadSparkTable(label: string, options: Options, zone: string): Promise<TableSnapshot> {
  const { url, query } = options;
  if (!url || !query || Object.keys(options).some((name) => !OPTIONS.includes(name)))
    throw new SqlError(
      'INVALID_OPTIONS',
      "The spark source takes two options: (url 'sc://host:15002', query 'SELECT ...').",
    );
  const session = await connect(url, zone);
  const schema = await session.schemaOf(relationOf(query)).finally(() => session.close());
  const file = { path: `sc://${session.channel.address}`, byteCount: 0, version: IMMUTABLE, access: { url, query } };
  return {
    label,
    identity: randomUUID(),
    version: '',
    isUnversioned: true,
    format: 'spark',
    options: { timezone: zone },
    schema: schema.map((column) => ({ ...column, nullable: true })),
    partitionColumnCount: 0,
    splits: [{ file, index: 0, rowCount: ASSUMED_ROW_COUNT, partitionValues: [], location: undefined }],
    statistics: () => ({ rowCount: ASSUMED_ROW_COUNT, columns: [] }),
  };
}

/** A worker learns of cancelling only by looking. */
function watchCancellation(checkCancelled?: () => void) {
  const controller = new AbortController();
  const timer = setInterval(() => {
    try {
      checkCancelled?.();
    } catch {
      controller.abort();
    }
  }, CANCEL_CHECK_MS);
  return { signal: controller.signal, [Symbol.dispose]: () => clearInterval(timer) };
}

function refuseFiles(): never {
  throw new SqlError('UNSUPPORTED_FEATURE', 'The spark source is read through CREATE TEMPORARY VIEW ... USING spark.');
}

export const format: FileFormat = {
  usesTimeZone: true,
  inferSchema: refuseFiles,
  splitsOf: refuseFiles,

  async *read({ split: { file }, options, schema, ordinals, checkCancelled }) {
    using watch = watchCancellation(checkCancelled);
    const { signal } = watch;
    const { url, query } = file.access!;
    const session = await connect(url, options.timezone, signal);
    const operation = new Operation(session, { root: relationOf(query) }, { signal });
    const assertSameColumns = () => {
      if (shapeOf(operation.schema) !== shapeOf(schema))
        throw new SqlError(
          'FAILED_READ_FILE.NO_HINT',
          `The query on ${file.path} now gives other columns. Run REFRESH TABLE on its view.`,
        );
    };
    try {
      for await (const { rowCount, columns } of operation.batches()) {
        assertSameColumns();
        yield { rowCount, columns: ordinals.map((ordinal) => columns[ordinal]) };
      }
      assertSameColumns();
    } finally {
      await session.close();
    }
  },
};
