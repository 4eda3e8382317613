// Loads connect.proto, and types the messages that come back. On those, an absent message is null.
import { fileURLToPath } from 'node:url';
import type { MessageTypeDefinition, PackageDefinition, ServiceDefinition } from '@grpc/proto-loader';
import { SqlError } from '../core/errors.js';
import { lazyRequire } from '../core/lazy-require.js';
import type { StorageLevel } from '../core/storage-level.js';
import protoPath from './connect.proto';

/** Something to send, in the shape that connect.proto gives it. */
export type Message = Readonly<Record<string, unknown>>;
export type Level = Pick<StorageLevel, 'useDisk' | 'useMemory' | 'useOffHeap' | 'deserialized' | 'replication'>;

type Interval = Readonly<{ start?: number; end?: number }>;
export type WireType = Readonly<{
  kind?: string;
  decimal: Readonly<{ precision: number; scale: number }>;
  yearMonthInterval: Interval;
  dayTimeInterval: Interval;
  array: Readonly<{ element: WireType; containsNull: boolean }>;
  map: Readonly<{ key: WireType; value: WireType; valueContainsNull: boolean }>;
  struct: Readonly<{ fields: readonly Readonly<{ name: string; type: WireType; nullable: boolean }>[] }>;
  userDefined: Readonly<{ stored: WireType }>;
}>;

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
  Config: { settings: { key: string; value?: string }[]; serverSessionId: string };
  FetchErrorDetails: { errors: ServerError[] };
  Interrupt: { operationIds: string[] };
  ReleaseExecute: unknown;
  ReleaseSession: unknown;
};

type Status = { details: { info: { facts: Record<string, string | undefined> } | null }[] };

const protoLoader = lazyRequire<typeof import('@grpc/proto-loader')>('@grpc/proto-loader');
const protobuf = lazyRequire<typeof import('protobufjs')>('protobufjs');
let definitions: PackageDefinition | undefined;

function definitionOf(name: string) {
  definitions ??= protoLoader().loadSync(fileURLToPath(new URL(protoPath, import.meta.url)), {
    longs: Number,
    defaults: true,
    oneofs: true,
  });
  return definitions[`spark.connect.${name}`];
}

export const methodOf = (name: string) => (definitionOf('SparkConnectService') as ServiceDefinition)[name];

/** Spark's limit. Each step of a DataFrame nests two messages. */
const MAX_DEPTH = 1024;

/** The library's own limit is far lower, and is shared with the rest of the process. */
export function encodeRequest(method: string, request: Message): Buffer {
  const limits = protobuf().util as unknown as { recursionLimit: number };
  const { recursionLimit } = limits;
  limits.recursionLimit = MAX_DEPTH;
  try {
    return methodOf(method).requestSerialize(request);
  } catch (error) {
    if (!/depth|call stack/.test((error as Error).message)) throw error;
    throw new SqlError(
      'LIMIT_EXCEEDED.NESTING',
      'The plan is nested too deeply for a cluster. Cut it with checkpoint().',
    );
  } finally {
    limits.recursionLimit = recursionLimit;
  }
}

export const decodeStatus = (bytes: Buffer) =>
  (definitionOf('Status') as MessageTypeDefinition<Status, Status>).deserialize(bytes);
