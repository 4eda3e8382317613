// Parameters that take fewer or more implicit casts than their type would.

import { asDecimal } from '../core/decimal.js';
import {
  arrayType,
  BINARY,
  BOOLEAN,
  type DataType,
  decimalType,
  INT,
  isFloating,
  isIntegral,
  mapType,
  STRING,
  VOID,
} from '../core/types.js';
import { ANY_ARRAY, ANY_DECIMAL, ANY_MAP, typeClass } from './coercion.js';
import type { TypeClass } from './definition.js';

/** A type to which nothing is cast. */
export const exactly = (type: DataType, name = type.kind.toUpperCase()) =>
  typeClass(name, ({ kind }) => kind === type.kind);
/** A type to which only NULL is cast. */
export const exactlyOrNull = (type: DataType, name = type.kind.toUpperCase()) =>
  typeClass(name, ({ kind }) => kind === type.kind, type);

export const fitsInt = ({ kind }: DataType) => kind === 'int' || kind === 'smallint' || kind === 'tinyint';

export const ONLY_STRING = exactlyOrNull(STRING);
export const ONLY_BINARY = exactly(BINARY);
export const ONLY_INT = exactlyOrNull(INT);
export const ONLY_BOOLEAN = exactlyOrNull(BOOLEAN);
/** An INT, to which only narrower integers are cast. */
export const POSITION: TypeClass = { ...exactly(INT), convert: (type) => (fitsInt(type) ? INT : undefined) };

export const ARRAY_OR_NULL = typeClass('ARRAY', ANY_ARRAY.accepts, arrayType(VOID));
export const MAP_OR_NULL = typeClass('MAP', ANY_MAP.accepts, mapType(VOID, VOID));

/** Any number, as the decimal that Spark picks for its type. */
export const AS_DECIMAL = {
  ...ANY_DECIMAL,
  convert(type: DataType) {
    if (isIntegral(type)) return asDecimal(type);
    if (isFloating(type)) return type.kind === 'float' ? decimalType(14, 7) : decimalType(30, 15);
    return type.kind === 'string' || type.kind === 'void' ? decimalType(38, 18) : undefined;
  },
};
