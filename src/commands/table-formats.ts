// From the format that a statement names, in any of Spark's and Hive's spellings, to that of a table or a path.

import type { TableDefinition } from '../catalog/definitions.js';
import { isManaged } from '../catalog/definitions.js';
import type { Span } from '../core/errors.js';
import { SqlError } from '../core/errors.js';
import { isExternalDelta } from '../engine/providers/delta.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { ObjectName, StatementOf } from '../logical/statement.js';
import type { Options } from '../logical/syntax.js';
import { assertReadableFormat, formatNamed, isPathName } from '../sources/formats.js';
import { formatOfHiveTable } from '../sources/hive/storage.js';

/** A managed table may name these too, though their files cannot be read. */
const ONLY_MANAGED = ['orc', 'avro', 'xml', 'sequencefile', 'rcfile', 'hiveserde'];

/** The options that only choose the format. */
const CHOOSING = ['fileformat', 'inputformat', 'outputformat'];

type Storage = Readonly<{ format: string; options: Options }>;

export function storageNamed(name: string, options: Options): Storage {
  const named = formatNamed(name);
  if (named !== 'hive') return { format: named, options };
  const format = formatOfHiveTable(options);
  const isText = format === 'hive' || format === 'hiveserde';
  const kept = Object.entries(options).filter(([key]) => !CHOOSING.includes(key) && (isText || key !== 'serde'));
  return { format, options: Object.fromEntries(kept) };
}

/** As in Spark, overwriting a Hive table replaces only the partitions that get rows, whatever the session says. */
export function tableStorageOf({ format = 'parquet', options, partitionedBy }: StatementOf<'CreateTable'>): Storage {
  const isDynamic = formatNamed(format) === 'hive' && partitionedBy.length > 0;
  return storageNamed(format, isDynamic ? { partitionoverwritemode: 'dynamic', ...options } : options);
}

export async function assertUsableFormat(table: TableDefinition): Promise<void> {
  if (!(isManaged(table) && ONLY_MANAGED.includes(table.format))) await assertReadableFormat(table.format);
}

/** The format whose limits a managed table's columns keep to, as they must in Spark. Its rows are Parquet in any case. */
export const limitingFormatOf = ({ format }: TableDefinition) =>
  format === 'delta' || ONLY_MANAGED.includes(format) ? undefined : format;

export const deltaIsReadOnly = (name: string, span?: Span) =>
  new SqlError(
    'DELTA_UNSUPPORTED_WRITE',
    `Hearth only reads Delta Lake tables that are in files of their own, as ${name} is or would be. One that is USING delta without a LOCATION is kept in the store, and can be changed.`,
    span,
  );

/** For a statement that changes a table. It may be named by its path. */
export function assertNotExternalDelta({ parts, span }: ObjectName, { loader }: StatementContext): void {
  const object = loader.find(parts);
  if (object?.kind === 'table' && isExternalDelta(object)) throw deltaIsReadOnly(object.options.path, span);
  if (!object && isPathName(parts) && formatNamed(parts[0]) === 'delta') throw deltaIsReadOnly(parts[1], span);
}
