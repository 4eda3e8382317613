// What the functions on arrays and maps have in common: types, limits and Spark's equality.
import { SqlError } from '../../core/errors.js';
import {
  type ArrayType,
  arrayType,
  type DataType,
  holdsMaps,
  isOrderable,
  type MapType,
  sameType,
  typeSql,
} from '../../core/types.js';
import { type Comparator, equalityKeyOf, identityKey, type MapValue, type Value } from '../../core/values.js';
import { widerType } from '../coercion.js';
import type { Argument, BoundCall } from '../definition.js';

export type Elements = readonly Value[];

export const arrayOf = ({ type }: Argument) => type as ArrayType;
export const mapOf = ({ type }: Argument) => type as MapType;
export const elementOf = (type: DataType) => (type as ArrayType).element;
export const elementType = ([array]: readonly Argument[]) => arrayOf(array).element;

/** Spark allows 2^31 elements, but an array of that length would take the process down. */
export const MAX_ELEMENTS = 2 ** 26;

export function checkedLength(length: number | bigint, name: string): number {
  if (length <= MAX_ELEMENTS) return Number(length);
  throw new SqlError(
    'COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER',
    `\`${name}\` would make ${length} elements, and the limit is ${MAX_ELEMENTS}.`,
  );
}

export function requireOrderable<T extends DataType>(type: T, name: string): T {
  if (isOrderable(type)) return type;
  throw new SqlError(
    'DATATYPE_MISMATCH.INVALID_ORDERING_TYPE',
    `\`${name}\` cannot compare values of ${typeSql(type)}.`,
  );
}

export function requireMapKey(type: DataType): DataType {
  if (!holdsMaps(type)) return type;
  throw new SqlError('DATATYPE_MISMATCH.INVALID_MAP_KEY_TYPE', 'The key of a map cannot be or contain a map.');
}

/** Makes maps from entries, and refuses NULL keys. A repeated key is refused too, or keeps its place and takes the later value. */
export function mapBuilder({ type, lastKeyWins }: BoundCall): (entries: readonly (readonly Value[])[]) => MapValue {
  const keyOf = equalityKeyOf((type as MapType).key);
  return (entries) => {
    const byKey = new Map<unknown, [Value, Value]>();
    for (const [key, value] of entries) {
      if (key === null) throw new SqlError('NULL_MAP_KEY', 'The key of a map cannot be NULL.');
      const equalityKey = keyOf(key);
      const earlier = byKey.get(equalityKey);
      if (!earlier) byKey.set(equalityKey, [key === 0 ? 0 : key, value]);
      else if (lastKeyWins) earlier[1] = value;
      else
        throw new SqlError(
          'DUPLICATED_MAP_KEY',
          `The map has the key ${identityKey(key)} twice. To keep the last value, set spark.sql.mapKeyDedupPolicy to LAST_WIN.`,
        );
    }
    return [...byKey.values()];
  };
}

/** The array and the value with one element type. Spark does not turn strings into numbers here. */
export function withElement(array: Argument, value: Argument, meet = tightestType) {
  const { element, containsNull } = arrayOf(array);
  const wider = meet(element, value.type);
  if (wider) return [arrayType(wider, containsNull), wider] as const;
  throw new SqlError(
    'DATATYPE_MISMATCH.ARRAY_FUNCTION_DIFF_TYPES',
    'The value does not fit the elements of the array.',
  );
}

export const widerWithoutStrings: typeof widerType = (a, b) =>
  (a.kind === 'string') === (b.kind === 'string') || a.kind === 'void' || b.kind === 'void'
    ? widerType(a, b)
    : undefined;

/** Decimals meet other types only where one of the two already holds the other. */
export const tightestType: typeof widerType = (a, b) => {
  const wider = widerWithoutStrings(a, b);
  if (!wider || (a.kind !== 'decimal' && b.kind !== 'decimal')) return wider;
  return wider.kind === 'decimal' && (sameType(wider, a) || sameType(wider, b)) ? wider : undefined;
};

export const zeroIndex = () => new SqlError('INVALID_INDEX_OF_ZERO', 'Positions count from 1, or back from -1.');

/** The greatest of the values that are not NULL, or with a `sign` of -1 the least. */
export function extremeOf(values: Elements, compare: Comparator, sign: number): Value {
  let best: Value = null;
  for (const value of values) if (value !== null && (best === null || compare(value, best) * sign > 0)) best = value;
  return best;
}
