// A SqlError as Spark reports its own. PySpark picks its exception class by the name of a Java class.
import { toUSVString } from 'node:util';
import type { StatusObject } from '@grpc/grpc-js';
import { SqlError } from '../core/errors.js';
import { grpc } from '../remote/grpc-library.js';
import type { Message } from '../remote/protocol.js';
import { encode } from '../remote/protocol.js';

const ANALYSIS = 'org.apache.spark.sql.AnalysisException';
const ARGUMENT = 'java.lang.IllegalArgumentException';
const DATETIME = 'java.time.DateTimeException';
const GENERAL = 'org.apache.spark.SparkException';
const RUNTIME = 'org.apache.spark.SparkRuntimeException';

/** The conditions whose class does not follow from their SQLSTATE. The first match counts. */
const CLASSES: readonly (readonly [conditions: RegExp, javaClass: string])[] = [
  [/^PARSE_MODE_/, ANALYSIS],
  [
    /^(PARSE_|UNCLOSED_BRACKETED|(INVALID|UNSUPPORTED)_TYPED_LITERAL|UNSUPPORTED_DATATYPE|DATATYPE_MISSING_SIZE|INCOMPLETE_TYPE|INVALID_NUMERIC_LITERAL|INVALID_SQL_SYNTAX|DUPLICATE_(CLAUSES|KEY)|DUPLICATED_CTE|_LEGACY_ERROR_TEMP_00)/,
    'org.apache.spark.sql.catalyst.parser.ParseException',
  ],
  [/^SQL_CONF_NOT_FOUND/, 'org.apache.spark.SparkNoSuchElementException'],
  [/^INCONSISTENT_BEHAVIOR/, 'org.apache.spark.SparkUpgradeException'],
  [/^INVALID_REQUEST/, 'org.apache.spark.sql.connect.common.InvalidPlanInput'],
  [/^UNSUPPORTED_FEATURE($|\.(CLIENT_CODE|STREAMING|MACHINE_LEARNING))/, 'java.lang.UnsupportedOperationException'],
  [/^(INVALID_ARRAY_INDEX|INVALID_BITMAP_POSITION)/, 'java.lang.ArrayIndexOutOfBoundsException'],
  [/^(CANNOT_PARSE_TIMESTAMP|DATETIME_FIELD_OUT_OF|INVALID_FRACTION_OF|INVALID_TIMEZONE)/, DATETIME],
  [
    /^(INVALID_(ARGUMENT|CONF_VALUE|FORMAT\.MISMATCH|INTERVAL_|STORAGE_LEVEL|URL|UTF8)|CANNOT_DECODE_URL|CONVERSION_INVALID|ILLEGAL_DAY|UNRECOGNIZED_STATISTIC)/,
    ARGUMENT,
  ],
  [/^(INVALID_INDEX_OF_ZERO|NOT_NULL_ASSERT|EXCEED_LIMIT_LENGTH|COLLECTION_SIZE|MERGE_CARDINALITY)/, RUNTIME],
  [/^(MALFORMED_RECORD|FAILED_READ_FILE|RECURSION_\w+_EXCEEDED|CANNOT_MERGE_SCHEMAS|DATA_SOURCE_NOT_FOUND)/, GENERAL],
];

/** By the start of the SQLSTATE. The first match counts. */
const CLASSES_OF_STATES: readonly (readonly [states: RegExp, javaClass: string])[] = [
  [/^(22003|22008|22012|22015)/, 'java.lang.ArithmeticException'],
  [/^(22|23|P0)/, RUNTIME],
  [/^(42|0A|07|21S|25|2B|38|46|51|KD|54006)/, ANALYSIS],
];

/** A failed cast has the class of its target type, which only its message tells. */
function classOfCast(reason: string): string {
  if (/ (DATE|TIMESTAMP|TIMESTAMP_NTZ)\.( |$)/.test(reason)) return DATETIME;
  return / BOOLEAN\.( |$)/.test(reason) ? RUNTIME : 'java.lang.NumberFormatException';
}

function javaClassOf({ condition, sqlState, reason }: SqlError): string {
  if (condition === 'CAST_INVALID_INPUT') return classOfCast(reason);
  const found =
    CLASSES.find(([conditions]) => conditions.test(condition)) ??
    CLASSES_OF_STATES.find(([states]) => states.test(sqlState));
  return found?.[1] ?? GENERAL;
}

const asSparkError = (error: SqlError) =>
  error.condition === 'QUERY_CANCELLED' ? new SqlError('OPERATION_CANCELED', 'The operation was cancelled.') : error;

/** As in Spark, the SQLSTATE ends the sentence, and the excerpt of the statement follows. */
function messageOf({ condition, reason, sqlState, message }: SqlError): string {
  const sentence = `[${condition}] ${reason}`;
  return `${sentence} SQLSTATE: ${sqlState}${message.slice(sentence.length)}`;
}

/** The answer to FetchErrorDetails. */
export function detailsOf(thrown: SqlError): Message {
  const error = asSparkError(thrown);
  const { place, condition, sqlState } = error;
  const places = place ? [{ ...place, last: place.start + [...place.fragment].length - 1 }] : [];
  return {
    root: 0,
    errors: [{ classes: [javaClassOf(error)], message: messageOf(error), facts: { condition, sqlState, places } }],
  };
}

/** Clients refuse trailers of more than 8 KB, and the message is in them twice, with up to nine bytes for a character. */
const MAX_STATUS_CHARACTERS = 500;

/** With an `errorId`, the client asks for the whole message. */
export function statusOf(thrown: SqlError, errorId?: string): StatusObject {
  const { Metadata, status } = grpc();
  const error = asSparkError(thrown);
  const code = error.condition === 'CONNECTION_REJECTED' ? status.UNAUTHENTICATED : status.INTERNAL;
  const message = toUSVString(messageOf(error).slice(0, MAX_STATUS_CHARACTERS));
  const reason = javaClassOf(error);
  const facts = {
    classes: JSON.stringify([reason]),
    errorClass: error.condition,
    sqlState: error.sqlState,
    ...(errorId && { errorId }),
  };
  const detail = {
    typeUrl: 'type.googleapis.com/google.rpc.ErrorInfo',
    info: { reason, domain: 'org.apache.spark', facts },
  };
  const metadata = new Metadata();
  metadata.set('grpc-status-details-bin', encode('Status', { code, message, details: [detail] }));
  return { code, details: message, metadata };
}
