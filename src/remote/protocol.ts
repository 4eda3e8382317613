// Loads connect.proto, encodes and decodes its messages, and types those that a client reads. On a decoded message an
// absent message is null, and `kind` names the field that a oneof has.
import { fileURLToPath } from 'node:url';
import type { IConversionOptions } from 'protobufjs';
import { SqlError } from '../core/errors.js';
import { lazyRequire } from '../core/lazy-require.js';
import { once } from '../core/once.js';
import type { StorageLevel } from '../core/storage-level.js';
import protoPath from './connect.proto';

/** Something to send, in the shape that connect.proto gives it. */
export type Message = Readonly<Record<string, unknown>>;
export type Level = Pick<StorageLevel, 'useDisk' | 'useMemory' | 'useOffHeap' | 'deserialized' | 'replication'>;

type Interval = Readonly<{ start?: number; end?: number }>;
export type WireType = Readonly<{
  kind?: string;
  decimal: Readonly<{ precision?: number; scale?: number }>;
  string: Readonly<{ collation: string }>;
  yearMonthInterval: Interval;
  dayTimeInterval: Interval;
  array: Readonly<{ element: WireType; containsNull: boolean }>;
  map: Readonly<{ key: WireType; value: WireType; valueContainsNull: boolean }>;
  struct: Readonly<{
    fields: readonly Readonly<{ name: string; type: WireType; nullable: boolean; metadata?: string }>[];
  }>;
  userDefined: Readonly<{ stored: WireType }>;
  unparsed: Readonly<{ text: string }>;
}>;

type NumberKind = 'tinyint' | 'smallint' | 'int' | 'float' | 'double' | 'date' | 'yearMonthInterval';
/** These are 64 bits wide, and arrive as text. */
type WideKind = 'bigint' | 'timestamp' | 'timestampNtz' | 'dayTimeInterval';
export type WireLiteral = Readonly<
  Record<NumberKind, number> &
    Record<WideKind | 'string', string> & {
      kind?: string;
      type: WireType | null;
      null: WireType;
      binary: Uint8Array;
      boolean: boolean;
      decimal: Readonly<{ digits: string; precision?: number; scale?: number }>;
      array: Readonly<{ element: WireType | null; elements: readonly WireLiteral[] }>;
    }
>;

export type Operator = Readonly<{ name: string; id: number; measures: Record<string, { value: number } | undefined> }>;
export type ExecuteResponse = Readonly<{
  responseId: string;
  schema: WireType | null;
  rows: Readonly<{ rowCount: number; data: Uint8Array; startOffset?: number }> | null;
  metrics: Readonly<{ operators: readonly Operator[] }> | null;
  progress: Readonly<{ stages: readonly Readonly<{ taskCount: number; doneCount: number }>[] }> | null;
  checkpoint: Readonly<{ relationId: Readonly<{ text: string }> }> | null;
  complete: object | null;
}>;

export type Place = Readonly<{ objectType: string; start: number; fragment: string }>;
export type ServerError = Readonly<{
  message: string;
  facts: Readonly<{ condition: string; sqlState: string; places: readonly Place[] }> | null;
}>;

/** The response of each call, by its name. That of AnalyzePlan has only the field that was asked for. */
export type Responses = {
  AnalyzePlan: { schema: { type: WireType }; explain: { text: string }; storageLevel: { level: Level } };
  Config: { settings: { key: string; value?: string }[]; serverSessionId: string; hearthVersion: string };
  FetchErrorDetails: { errors: ServerError[] };
  Interrupt: { operationIds: string[] };
  ReleaseExecute: unknown;
  ReleaseSession: unknown;
};

type Status = { details: { info: { facts: Record<string, string | undefined> } | null }[] };

const protobuf = lazyRequire<typeof import('protobufjs')>('protobufjs');
const definitions = once(() =>
  protobuf()
    .loadSync(fileURLToPath(new URL(protoPath, import.meta.url)))
    .resolveAll(),
);
const messageNamed = (name: string) => definitions().lookupType(`spark.connect.${name}`);

const SERVICE = 'spark.connect.SparkConnectService';

/** The call's path, and the names of its messages. */
export function methodOf(name: string) {
  const { requestType, responseType, requestStream, responseStream } =
    definitions().lookupService(SERVICE).methods[name];
  return {
    path: `/${SERVICE}/${name}`,
    requestType,
    responseType,
    requestStream: requestStream === true,
    responseStream: responseStream === true,
  };
}

/** Spark's limit. Each step of a DataFrame nests two messages. */
const MAX_DEPTH = 1024;

/** The library's own limit is far lower, and is shared with the rest of the process. */
function withinDepth<T>(work: () => T): T {
  const holders = [protobuf().util, protobuf().Reader] as unknown as { recursionLimit: number }[];
  const limits = holders.map(({ recursionLimit }) => recursionLimit);
  for (const holder of holders) holder.recursionLimit = MAX_DEPTH;
  try {
    return work();
  } catch (error) {
    if (!/depth|call stack/.test((error as Error).message)) throw error;
    throw new SqlError(
      'LIMIT_EXCEEDED.NESTING',
      'The plan is nested too deeply for Spark Connect. Cut it with checkpoint() or a temporary view.',
    );
  } finally {
    for (const [i, holder] of holders.entries()) holder.recursionLimit = limits[i];
  }
}

export function encode(name: string, message: Message): Buffer {
  const type = messageNamed(name);
  return withinDepth(() => type.encode(type.fromObject(message)).finish() as Buffer);
}

/** A 64-bit number becomes a JavaScript number, unless `longs` says otherwise. */
export function decode<T>(name: string, bytes: Uint8Array, longs: IConversionOptions['longs'] = Number): T {
  const type = messageNamed(name);
  return withinDepth(
    () => type.toObject(type.decode(bytes), { longs, enums: String, defaults: true, oneofs: true }) as T,
  );
}

export const decodeStatus = (bytes: Buffer) => decode<Status>('Status', bytes);
