// What a file format provides.
import type { Batch } from '../columnar/vector.js';
import type { Field } from '../core/types.js';
import type { Options } from '../logical/syntax.js';
import type { FileVersion, Split } from '../logical/table.js';

/** `schema` is the table's, without its partition columns, and `ordinals` index it. */
export type ReadRequest = Readonly<{
  split: Split;
  options: Options;
  schema: readonly Field[];
  ordinals: readonly number[];
}>;

export interface FileWriter {
  write(batch: Batch): void | Promise<void>;
  /** Completes the file. Flushing it to the device is the caller's job. */
  finish(): void | Promise<void>;
}

export interface FileFormat {
  /** Whether text becomes timestamps in the session's zone, which then arrives as the `timezone` option. */
  readonly usesTimeZone: boolean;
  inferSchema(files: readonly FileVersion[], options: Options): Promise<Field[]>;
  splitsOf(
    file: FileVersion,
    schema: readonly Field[],
    options: Options,
  ): Promise<Pick<Split, 'rowCount' | 'statistics' | 'location'>[]>;
  /** Runs on any thread. */
  read(request: ReadRequest): AsyncIterable<Batch>;
  createWriter(path: string, schema: readonly Field[], options: Options): FileWriter;
}
