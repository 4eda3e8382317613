// What a file format provides.

import type { Allocator } from '../columnar/allocator.js';
import type { ColumnStatistics } from '../columnar/statistics.js';
import type { Batch, TextVector, Vector } from '../columnar/vector.js';
import type { Expiry } from '../core/expiry.js';
import type { DataType, Field } from '../core/types.js';
import type { Value } from '../core/values.js';
import type { Options } from '../logical/syntax.js';
import type { FileVersion, Split } from '../logical/table.js';

/** A condition on some columns that is deterministic and cannot fail, so that it may be tested on any rows, at any time. */
export type RowTest = Readonly<{
  ordinals: readonly number[];
  /** What testing a row costs, as a number of bytes that could be decoded instead. */
  cost: number;
  /** The batch has those columns. Gives the rows that pass, in scratch space, or undefined for all. */
  select(batch: Batch): Int32Array | undefined;
  /** The statistics are by ordinal. Gives false only if no row with such values passes. */
  mayHold(statistics: readonly (ColumnStatistics | undefined)[]): boolean;
  /** Set if its only column must have one of these values. */
  values?: readonly Value[];
  /** The same for a column of text, byte for byte. */
  texts?: TextVector;
}>;

/** Picks the rows that are needed from among all those that passed a scan's tests, as the limit of a sort does. */
export type RowChoice = Pick<RowTest, 'ordinals' | 'select'>;

/** Consecutive rows of a part, of which nothing has been decoded yet. It and its vectors last until the next is asked for. */
export type LazyBatch = Readonly<{
  /** Its position among all rows of the part. */
  firstRow: number;
  rowCount: number;
  /** For arrays that last as long as the batch. */
  allocator: Allocator;
  /** A measure of what decoding the column costs. */
  bytesPerRow(ordinal: number): number;
  /** Each column can be asked for once. `rows` ascend and are not empty; without them all are given. */
  columns(ordinals: readonly number[], rows?: Int32Array): Promise<Vector[]>;
}>;

/** `schema` is the table's, without its partition columns, and `ordinals` index it. */
export type ReadRequest = Readonly<{
  split: Split;
  options: Options;
  schema: readonly Field[];
  ordinals: readonly number[];
  /** A reader that gives lazy batches may leave out rows that fail one of these, or that the split does not select. */
  tests?: readonly RowTest[];
  /** By ordinal, for columns of whose structs only some fields are used. The reader may give NULL for the others. */
  neededTypes?: ReadonlyMap<number, DataType>;
  maxBatchRows?: number;
  /** Throws once the query is cancelled. It is for a reader that may wait long for a batch. */
  checkCancelled?(): void;
  /** When the rows run out. A reader of text passes it to the parsers of its values. */
  expiry?: Expiry;
}>;

/** `options` tell the reader what else was found out, such as the order of day and month. */
export type Inferred = Readonly<{ columns: readonly Field[]; options?: Options }>;
export type FilePart = Pick<Split, 'rowCount' | 'statistics' | 'location'>;

/** A request to look at the values in a part of a file, for inference. It and its findings are plain data, so any thread can run it. */
export type Survey = Readonly<{ format: string; location: unknown; options: Options }>;
/** Runs a survey, on this thread or on a worker. */
export type Surveyor = (survey: Survey) => Promise<unknown>;

/** `summary` has what the file's tail must say of these rows. It is bytes, which are quick to send between threads. */
export type EncodedRows = Readonly<{ bytes: Uint8Array; summary?: Uint8Array }>;
export type PlacedRows = Readonly<{ offset: number; summary?: Uint8Array }>;

/**
 * A file is a head, any number of encoded batches, and a tail. An encoder remembers nothing, so several threads can
 * encode the batches of one file.
 */
export interface Encoder {
  /** For a format whose files cannot hold more. */
  readonly maxRows?: number;
  head(): Uint8Array;
  /** It lets the event loop turn from time to time. */
  encode(batch: Batch): Promise<EncodedRows>;
  /** `end` is where the tail comes to lie. */
  tail(parts: readonly PlacedRows[], end: number): Uint8Array | Promise<Uint8Array>;
}

export interface FormatWriter {
  canHold(type: DataType): boolean;
  createEncoder(schema: readonly Field[], options: Options): Encoder;
}

export interface FileFormat {
  /** Whether text becomes timestamps in the session's zone, which then arrives as the `timezone` option. */
  readonly usesTimeZone: boolean;
  inferSchema(files: readonly FileVersion[], options: Options, surveyOnWorker: Surveyor): Promise<Inferred>;
  survey?(survey: Survey): Promise<unknown>;
  splitsOf(file: FileVersion, schema: readonly Field[], options: Options): Promise<FilePart[]>;
  /** Runs on any thread. */
  read(request: ReadRequest): AsyncIterable<Batch | LazyBatch>;
  /** Absent for a format that is only read. */
  loadWriter?(): Promise<FormatWriter>;
}
