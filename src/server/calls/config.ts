// Config: `spark.conf`, and the settings that PySpark asks for by itself.

import { SqlError } from '../../core/errors.js';
import { SETTINGS } from '../../core/settings.js';
import { version } from '../../core/version.js';
import type { Message } from '../../remote/protocol.js';
import type { Caller } from '../caller.js';
import type { ClientSession } from '../client-session.js';
import type { OneOf, Text } from '../plans/messages.js';
import { required } from '../plans/messages.js';
import { refusalOf } from '../plans/refusals.js';
import { MAX_INLINE_BYTES } from '../plans/sources.js';
import type { Addressed } from '../sessions.js';

type Pair = Readonly<{ key: string; value?: string }>;
type Pairs = Readonly<{ settings: readonly Pair[]; isSilent: boolean }>;
type ConfigOperation = OneOf<
  Record<'set' | 'getOrDefault', Pairs> &
    Record<'get' | 'getIfSet' | 'unset' | 'isModifiable', { keys: readonly string[] }> & { getAll: Text }
>;

/** Spark's defaults for the settings that clients and programs read, and that change nothing in the engine. */
const CLIENT_DEFAULTS: Readonly<Record<string, string | number | boolean>> = {
  'spark.app.name': 'Hearth',
  'spark.connect.session.planCompression.defaultAlgorithm': 'NONE',
  'spark.connect.session.planCompression.threshold': -1,
  'spark.python.sql.dataFrameDebugging.enabled': true,
  'spark.sql.adaptive.enabled': true,
  'spark.sql.autoBroadcastJoinThreshold': '10485760b',
  'spark.sql.connect.serverStacktrace.enabled': false,
  'spark.sql.execution.arrow.maxRecordsPerBatch': 10_000,
  'spark.sql.execution.arrow.pyspark.enabled': false,
  'spark.sql.execution.arrow.pyspark.selfDestruct.enabled': false,
  'spark.sql.execution.arrow.useLargeVarTypes': false,
  'spark.sql.execution.pandas.convertToArrowArraySafely': true,
  'spark.sql.execution.pandas.inferPandasDictAsMap': false,
  'spark.sql.execution.pandas.structHandlingMode': 'legacy',
  'spark.sql.execution.pyspark.binaryAsBytes': true,
  'spark.sql.execution.pythonUDF.arrow.enabled': false,
  'spark.sql.execution.pythonUDTF.arrow.enabled': false,
  'spark.sql.files.maxPartitionBytes': '134217728b',
  'spark.sql.parquet.compression.codec': 'snappy',
  'spark.sql.pyspark.inferNestedDictAsStruct.enabled': false,
  'spark.sql.pyspark.jvmStacktrace.enabled': false,
  'spark.sql.pyspark.legacy.inferArrayTypeFromFirstElement.enabled': false,
  'spark.sql.pyspark.legacy.inferMapTypeFromFirstPair.enabled': false,
  'spark.sql.pyspark.plotting.max_rows': 1000,
  'spark.sql.repl.eagerEval.enabled': false,
  'spark.sql.repl.eagerEval.maxNumRows': 20,
  'spark.sql.repl.eagerEval.truncate': 20,
  'spark.sql.session.localRelationBatchOfChunksSizeBytes': 1 << 28,
  'spark.sql.session.localRelationCacheThreshold': MAX_INLINE_BYTES,
  'spark.sql.session.localRelationChunkSizeBytes': 16 << 20,
  'spark.sql.session.localRelationChunkSizeRows': 10_000,
  'spark.sql.shuffle.partitions': 200,
  'spark.sql.stackTracesInDataFrameContext': 1,
};

/**
 * A builder's settings come silently, and Spark passes over those that cannot be changed. One that Hearth would not
 * honour is an error even so, since the program would get other answers than it expects.
 */
async function setAll({ settings, isSilent }: Pairs, { backend }: ClientSession): Promise<string[]> {
  const warnings: string[] = [];
  for (const { key, value } of settings)
    await backend.changeSetting(key, value).catch((error: SqlError) => {
      if (!isSilent || error.condition !== 'CANNOT_MODIFY_CONFIG') throw error;
      warnings.push(error.message);
    });
  return warnings;
}

async function perform(operation: ConfigOperation, session: ClientSession): Promise<Message> {
  const { settings } = session.runner.state;
  const textOf = (key: string) =>
    settings.text(key) ?? (Object.hasOwn(CLIENT_DEFAULTS, key) ? String(CLIENT_DEFAULTS[key]) : undefined);
  const answer = (keys: readonly string[], read: (key: string) => string | undefined) => ({
    settings: keys.map((key) => ({ key, value: read(key) })),
  });
  switch (operation.kind) {
    case 'set':
      return { warnings: await setAll(operation.set, session) };
    case 'unset':
      for (const key of operation.unset.keys) await session.backend.changeSetting(key, undefined);
      return {};
    case 'get':
      return answer(operation.get.keys, (key) => {
        const text = textOf(key);
        if (text === undefined) throw new SqlError('SQL_CONF_NOT_FOUND', `The SQL config "${key}" cannot be found.`);
        return text;
      });
    case 'getIfSet':
      return answer(operation.getIfSet.keys, textOf);
    case 'getOrDefault':
      return {
        settings: operation.getOrDefault.settings.map(({ key, value }) => ({ key, value: textOf(key) ?? value })),
      };
    case 'getAll': {
      const prefix = operation.getAll.text;
      const keys = [...settings.explicit.keys()].filter((key) => key.startsWith(prefix));
      return { settings: keys.map((key) => ({ key: key.slice(prefix.length), value: textOf(key) })) };
    }
    case 'isModifiable':
      return answer(operation.isModifiable.keys, (key) =>
        String(Object.hasOwn(SETTINGS, key) || Object.hasOwn(CLIENT_DEFAULTS, key)),
      );
    default:
      throw refusalOf(undefined);
  }
}

export async function configure(request: Addressed & { operation: ConfigOperation }, caller: Caller): Promise<Message> {
  const session = caller.open(request);
  return { ...(await perform(required(request.operation, 'an operation'), session)), hearthVersion: version() };
}
