// Parameters that take fewer or more implicit casts than their type would.
import { arrayType, mapType, STRING, VOID } from '../core/types.js';
import { ANY_ARRAY, ANY_MAP, typeClass } from './coercion.js';

export const ONLY_STRING = typeClass('STRING', ({ kind }) => kind === 'string', STRING);
export const ONLY_BINARY = typeClass('BINARY', ({ kind }) => kind === 'binary');
export const ARRAY_OR_NULL = typeClass('ARRAY', ANY_ARRAY.accepts, arrayType(VOID));
export const MAP_OR_NULL = typeClass('MAP', ANY_MAP.accepts, mapType(VOID, VOID));
