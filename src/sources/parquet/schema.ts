// Between Parquet's types and Spark's.
import type { SchemaElement } from 'hyparquet';
import type { ParquetWriter } from 'hyparquet-writer';
import { unsupported } from '../../core/errors.js';
import * as types from '../../core/types.js';

const INTEGERS = new Map([
  ['INT_8', types.TINYINT],
  ['INT_16', types.SMALLINT],
  ['UINT_8', types.SMALLINT],
  ['UINT_16', types.INT],
]);

export function typeOfElement(element: SchemaElement): types.DataType {
  const { converted_type: converted, logical_type: logical, type } = element;
  if (logical?.type === 'DECIMAL') return types.decimalType(logical.precision, logical.scale);
  if (converted === 'DECIMAL') return types.decimalType(element.precision!, element.scale ?? 0);
  if (converted === 'DATE' || logical?.type === 'DATE') return types.DATE;
  if (logical?.type === 'TIMESTAMP' && logical.unit === 'MICROS')
    return logical.isAdjustedToUTC ? types.TIMESTAMP : types.TIMESTAMP_NTZ;
  if (converted === 'UTF8' || logical?.type === 'STRING') return types.STRING;
  if (INTEGERS.has(converted!)) return INTEGERS.get(converted!)!;
  const isPlain = converted === 'INT_32' || converted === 'INT_64' || (!converted && !logical);
  const plain = {
    BOOLEAN: types.BOOLEAN,
    INT32: types.INT,
    INT64: types.BIGINT,
    FLOAT: types.FLOAT,
    DOUBLE: types.DOUBLE,
    BYTE_ARRAY: types.BINARY,
    FIXED_LEN_BYTE_ARRAY: types.BINARY,
    INT96: undefined,
  };
  const found = isPlain && type && element.repetition_type !== 'REPEATED' ? plain[type] : undefined;
  if (!found) throw unsupported(`The Parquet type of the column \`${element.name}\``);
  return found;
}

/** The writer has its own copy of the reader's types. */
type WrittenElement = ParquetWriter['schema'][number];

function physicalOf(type: types.DataType): Omit<WrittenElement, 'name'> {
  switch (type.kind) {
    case 'boolean':
      return { type: 'BOOLEAN' };
    case 'tinyint':
      return { type: 'INT32', converted_type: 'INT_8' };
    case 'smallint':
      return { type: 'INT32', converted_type: 'INT_16' };
    case 'int':
      return { type: 'INT32' };
    case 'bigint':
      return { type: 'INT64' };
    case 'float':
      return { type: 'FLOAT' };
    case 'double':
      return { type: 'DOUBLE' };
    case 'string':
      return { type: 'BYTE_ARRAY', converted_type: 'UTF8' };
    case 'binary':
      return { type: 'BYTE_ARRAY' };
    case 'date':
      return { type: 'INT32', converted_type: 'DATE' };
    case 'timestamp':
    case 'timestamp_ntz':
      return {
        type: 'INT64',
        logical_type: { type: 'TIMESTAMP', unit: 'MICROS', isAdjustedToUTC: type.kind === 'timestamp' },
      };
    case 'decimal': {
      const storage =
        type.precision <= 18
          ? ({ type: 'INT64' } as const)
          : ({ type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16 } as const);
      return { ...storage, converted_type: 'DECIMAL', precision: type.precision, scale: type.scale };
    }
    default:
      throw unsupported(`Writing ${types.typeSql(type)} to Parquet`);
  }
}

export const elementsOf = (schema: readonly types.Field[]): WrittenElement[] => [
  { name: 'spark_schema', num_children: schema.length },
  ...schema.map(({ name, type }): WrittenElement => ({ name, repetition_type: 'OPTIONAL', ...physicalOf(type) })),
];
