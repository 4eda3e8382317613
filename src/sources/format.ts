// What a file format provides.
import type { Batch } from '../columnar/vector.js';
import type { DataType, Field } from '../core/types.js';
import type { Options } from '../logical/syntax.js';
import type { FileVersion, Split } from '../logical/table.js';

/** `schema` is the table's, without its partition columns, and `ordinals` index it. */
export type ReadRequest = Readonly<{
  split: Split;
  options: Options;
  schema: readonly Field[];
  ordinals: readonly number[];
  /** Throws once the query is cancelled. It is for a reader that may wait long for a batch. */
  checkCancelled?(): void;
}>;

/** `options` tell the reader what else was found out, such as the order of day and month. */
export type Inferred = Readonly<{ columns: readonly Field[]; options?: Options }>;
export type FilePart = Pick<Split, 'rowCount' | 'statistics' | 'location'>;

/** A request to look at the values in a part of a file, for inference. It and its findings are plain data, so any thread can run it. */
export type Survey = Readonly<{ format: string; location: unknown; options: Options }>;
/** Runs a survey, on this thread or on a worker. */
export type Surveyor = (survey: Survey) => Promise<unknown>;

/** A file is all that its encoder returns, in order. Encoders open nothing, so thousands can be in use at once. */
export interface Encoder {
  encode(batch: Batch): Uint8Array;
  finish(): Uint8Array;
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
  read(request: ReadRequest): AsyncIterable<Batch>;
  /** Absent for a format that is only read. */
  loadWriter?(): Promise<FormatWriter>;
}
