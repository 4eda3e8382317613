// All that DataFrames need of whatever runs them. Transformations only build syntax.
import type { RecordBatch } from 'apache-arrow';
import type { Listing } from '../../commands/catalog-listings.js';
import type { StorageLevel } from '../../core/storage-level.js';
import type { TimeZone } from '../../core/time-zone.js';
import type { Field } from '../../core/types.js';
import type { QueryOptions } from '../../engine/statement-runner.js';
import type { FrameQuery } from '../../logical/frame-syntax.js';
import type { Statement } from '../../logical/statement.js';
import type { Options, QualifiedName } from '../../logical/syntax.js';
import type { Metrics } from '../../runtime/scheduler/execution.js';
import type { Result } from '../results/result.js';

export type ActionOptions = Omit<QueryOptions, 'params'>;

export type WriteRequest = Readonly<{
  target: Readonly<{ kind: 'path'; path: string } | { kind: 'saveAsTable' | 'insertInto'; name: QualifiedName }>;
  mode: 'errorifexists' | 'ignore' | 'append' | 'overwrite';
  format: string;
  /** The names of these options are in lower case. */
  options: Options;
  partitionBy: readonly string[];
}>;

/** With a `level` it is a local checkpoint. */
export type CheckpointRequest = Readonly<{ isEager: boolean; level?: StorageLevel }>;

export interface Backend {
  /** Gives a new frame as it is to be used, with its names bound. It throws if it can already tell that the step is wrong. */
  admit(frame: FrameQuery): FrameQuery;
  timeZone(): TimeZone;
  schema(frame: FrameQuery): Promise<readonly Field[]>;
  run(statement: Statement, options?: QueryOptions): Promise<Result>;
  stream(statement: Statement, options?: QueryOptions): AsyncGenerator<RecordBatch>;
  write(frame: FrameQuery, request: WriteRequest, options?: ActionOptions): Promise<Metrics>;
  /** It and `persist` take effect before any statement that starts later. */
  createView(name: string, frame: FrameQuery, replaces: boolean): void;
  /** Gives whether there was such a view. */
  dropView(name: string): Promise<boolean>;
  /** Without a level, it uses the session's default. */
  persist(frame: FrameQuery, level?: StorageLevel): void;
  storageLevel(frame: FrameQuery): StorageLevel;
  unpersist(frame: FrameQuery): Promise<void>;
  isTableCached(name: QualifiedName): Promise<boolean>;
  list(listing: Listing): Promise<Result>;
  setting(key: string): Promise<string | undefined>;
  /** Without a value, the setting returns to the one with which the session began. */
  changeSetting(key: string, value: string | undefined): Promise<void>;
  setCheckpointDir(folder: string): void;
  /** Saves the frame's rows, and gives the step that reads them. */
  checkpoint(frame: FrameQuery, request: CheckpointRequest): Promise<FrameQuery['step']>;
}
