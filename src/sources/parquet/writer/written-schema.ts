// How Spark's types are stored, in the layout that Spark itself writes.
import type { ParquetWriter } from 'hyparquet-writer';
import type { DataType, Field } from '../../../core/types.js';
import { WIDE_DECIMAL_BYTES } from './encoders.js';

/** The writer has its own copy of the reader's types. */
type WrittenElement = ParquetWriter['schema'][number];
type Storage = Omit<WrittenElement, 'name'>;

const MAX_INT64_DIGITS = 18;

const STORAGE: Partial<Record<DataType['kind'], Storage>> = {
  void: { type: 'INT32', logical_type: { type: 'NULL' } },
  boolean: { type: 'BOOLEAN' },
  tinyint: { type: 'INT32', converted_type: 'INT_8' },
  smallint: { type: 'INT32', converted_type: 'INT_16' },
  int: { type: 'INT32' },
  bigint: { type: 'INT64' },
  float: { type: 'FLOAT' },
  double: { type: 'DOUBLE' },
  string: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
  binary: { type: 'BYTE_ARRAY' },
  date: { type: 'INT32', converted_type: 'DATE' },
  timestamp: { type: 'INT64', logical_type: { type: 'TIMESTAMP', unit: 'MICROS', isAdjustedToUTC: true } },
  timestamp_ntz: { type: 'INT64', logical_type: { type: 'TIMESTAMP', unit: 'MICROS', isAdjustedToUTC: false } },
  yearMonthInterval: { type: 'INT32' },
  dayTimeInterval: { type: 'INT64' },
};

/** Undefined for a nested type, and for one that Parquet cannot hold. */
export function storageOf(type: DataType): Storage | undefined {
  if (type.kind !== 'decimal') return STORAGE[type.kind];
  const { precision, scale } = type;
  const physical: Storage =
    precision <= MAX_INT64_DIGITS
      ? { type: 'INT64' }
      : { type: 'FIXED_LEN_BYTE_ARRAY', type_length: WIDE_DECIMAL_BYTES };
  return { ...physical, converted_type: 'DECIMAL', precision, scale };
}

function elementsOf(name: string, type: DataType, repetition: 'OPTIONAL' | 'REQUIRED' = 'OPTIONAL'): WrittenElement[] {
  const head = { name, repetition_type: repetition };
  switch (type.kind) {
    case 'struct':
      return [
        { ...head, num_children: type.fields.length },
        ...type.fields.flatMap((child) => elementsOf(child.name, child.type)),
      ];
    case 'array':
      return [
        { ...head, num_children: 1, converted_type: 'LIST' },
        { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
        ...elementsOf('element', type.element),
      ];
    case 'map':
      return [
        { ...head, num_children: 1, converted_type: 'MAP' },
        { name: 'key_value', repetition_type: 'REPEATED', num_children: 2 },
        ...elementsOf('key', type.key, 'REQUIRED'),
        ...elementsOf('value', type.value),
      ];
    default:
      return [{ ...head, ...storageOf(type) }];
  }
}

export const schemaElements = (schema: readonly Field[]): WrittenElement[] => [
  { name: 'spark_schema', num_children: schema.length },
  ...schema.flatMap(({ name, type }) => elementsOf(name, type)),
];
