// What the values of a Parquet leaf column mean.

import { viewOf } from '../../columnar/select.js';
import { readerOf, vectorOf } from '../../columnar/values.js';
import type { FlatVector } from '../../columnar/vector.js';
import { floorDiv, MICROS_PER_DAY } from '../../core/calendar.js';
import { formatLocalTimestamp } from '../../core/datetime-text.js';
import { unsupported } from '../../core/errors.js';
import * as types from '../../core/types.js';
import { bufferOf } from '../../core/value-text.js';
import type { Value } from '../../core/values.js';
import type { DurationUnit } from './arrow-schema.js';
import type { Element } from './footer.js';
import { fromJulianDay, fromJulianMicros } from './julian.js';

/** Without `convert`, the stored values are the column's. */
type Meaning = readonly [type: types.DataType, convert?: (stored: never) => Value];

const JULIAN_DAY_OF_EPOCH = 2_440_588;

const PHYSICAL_TYPES = {
  BOOLEAN: types.BOOLEAN,
  INT32: types.INT,
  INT64: types.BIGINT,
  FLOAT: types.FLOAT,
  DOUBLE: types.DOUBLE,
  BYTE_ARRAY: types.BINARY,
  FIXED_LEN_BYTE_ARRAY: types.BINARY,
  INT96: types.BINARY,
};

const fromMillis = (millis: bigint) => millis * 1000n;
const fromNanos = (nanos: bigint) => floorDiv(nanos, 1000n);
const timeOfDay = (micros: bigint) => formatLocalTimestamp(micros).split(' ')[1];
const hexOf = (bytes: Uint8Array) => bufferOf(bytes).toString('hex');
const fromBigEndian = (bytes: Uint8Array) => BigInt.asIntN(bytes.length * 8, BigInt(`0x0${hexOf(bytes)}`));

function fromInt96(bytes: Uint8Array): bigint {
  const view = viewOf(bytes);
  const days = BigInt(view.getInt32(8, true) - JULIAN_DAY_OF_EPOCH);
  return BigInt.asIntN(64, days * MICROS_PER_DAY + view.getBigInt64(0, true) / 1000n);
}

function fromFloat16([low, high]: Uint8Array): number {
  const sign = high & 0x80 ? -1 : 1;
  const exponent = (high >> 2) & 31;
  const fraction = (((high & 3) << 8) | low) / 1024;
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return sign * (exponent ? 2 ** (exponent - 15) * (1 + fraction) : 2 ** -14 * fraction);
}

function fromInterval(bytes: Uint8Array): Value {
  const view = viewOf(bytes);
  return [view.getInt32(0, true), view.getInt32(4, true), BigInt(view.getUint32(8, true)) * 1000n];
}

const ANNOTATED: Readonly<Record<string, Meaning>> = {
  NULL: [types.VOID, () => null],
  UTF8: [types.STRING],
  ENUM: [types.STRING],
  JSON: [types.STRING],
  UUID: [types.STRING, (bytes: Uint8Array) => hexOf(bytes).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')],
  INT_8: [types.TINYINT],
  INT_16: [types.SMALLINT],
  UINT_8: [types.SMALLINT],
  UINT_16: [types.INT],
  UINT_32: [types.BIGINT, (value: number) => BigInt(value >>> 0)],
  UINT_64: [types.decimalType(20, 0), (value: bigint) => BigInt.asUintN(64, value)],
  FLOAT16: [types.FLOAT, fromFloat16],
  DATE: [types.DATE],
  TIME_MILLIS: [types.STRING, (millis: number) => timeOfDay(fromMillis(BigInt(millis)))],
  TIME_MICROS: [types.STRING, timeOfDay],
  TIME_NANOS: [types.STRING, (nanos: bigint) => timeOfDay(fromNanos(nanos))],
  TIMESTAMP_MILLIS: [types.TIMESTAMP, fromMillis],
  TIMESTAMP_MICROS: [types.TIMESTAMP],
  TIMESTAMP_NANOS: [types.TIMESTAMP, fromNanos],
  LOCAL_TIMESTAMP_MILLIS: [types.TIMESTAMP_NTZ, fromMillis],
  LOCAL_TIMESTAMP_MICROS: [types.TIMESTAMP_NTZ],
  LOCAL_TIMESTAMP_NANOS: [types.TIMESTAMP_NTZ, fromNanos],
  INTERVAL: [types.CALENDAR_INTERVAL, fromInterval],
};

const DURATIONS: Readonly<Record<DurationUnit, Meaning>> = {
  SECONDS: [types.DAY_TIME, (seconds: bigint) => fromMillis(seconds * 1000n)],
  MILLIS: [types.DAY_TIME, fromMillis],
  MICROS: [types.DAY_TIME],
  NANOS: [types.DAY_TIME, fromNanos],
};

function storedMeaning({ name, physical, annotation = '', precision, scale, durationUnit }: Element): Meaning {
  if (durationUnit) return DURATIONS[durationUnit];
  if (physical === 'INT96') return [types.TIMESTAMP, fromInt96];
  const stored = PHYSICAL_TYPES[physical!];
  if (annotation !== 'DECIMAL') return ANNOTATED[annotation] ?? [stored];
  if (precision > types.MAX_PRECISION) throw unsupported(`The ${precision}-digit decimal column \`${name}\``);
  if (!(precision > 0 && scale >= 0 && scale <= precision))
    throw new Error(`the decimal column \`${name}\` has an impossible precision or scale`);
  return [types.decimalType(precision, scale), stored === types.BINARY ? fromBigEndian : undefined];
}

function canHold(stored: types.DataType | undefined, type: types.DataType): boolean {
  if (!stored || stored === type) return stored !== undefined;
  return types.isText(type) ? stored === types.BINARY : types.isIntegral(stored);
}

function meaningOf(element: Element): Meaning {
  const [type, convert] = storedMeaning(element);
  if (!convert && !canHold(PHYSICAL_TYPES[element.physical!], type))
    throw new Error(`the column \`${element.name}\` has a type that does not fit its values`);
  const { julianZone } = element;
  if (julianZone && type === types.DATE) return [type, fromJulianDay];
  if (!julianZone || type !== types.TIMESTAMP) return [type, convert];
  return [type, (stored) => fromJulianMicros(convert ? (convert(stored) as bigint) : stored, julianZone)];
}

export const leafType = (element: Element) => meaningOf(element)[0];

/** Whether the stored values are the column's, apart from their calendar. */
export const isStoredAsIs = (element: Element) => !storedMeaning(element)[1];

/** Converts value by value, for the rare types that have no loop of their own in lanes.ts. */
export function interpret(stored: FlatVector, element: Element): FlatVector {
  const [type, convert] = meaningOf(element);
  if (!convert) return stored;
  const read = readerOf(stored, PHYSICAL_TYPES[element.physical!]);
  return vectorOf(
    Array.from({ length: stored.length }, (_, row) => convert(read(row) as never)),
    type,
  );
}

const STORED_READERS: Readonly<Record<string, ((bytes: Uint8Array) => Value) | undefined>> = {
  BOOLEAN: (bytes) => (viewOf(bytes).getUint8(0) & 1) === 1,
  INT32: (bytes) => viewOf(bytes).getInt32(0, true),
  INT64: (bytes) => viewOf(bytes).getBigInt64(0, true),
  FLOAT: (bytes) => viewOf(bytes).getFloat32(0, true),
  DOUBLE: (bytes) => viewOf(bytes).getFloat64(0, true),
};

/** Reads a value that stands alone, as a bound does. `type` is the column's, which Spark's schema may have refined. */
export function valueReaderOf(element: Element, type: types.DataType): (bytes: Uint8Array) => Value {
  const [, convert] = meaningOf(element);
  const read = STORED_READERS[element.physical!] ?? ((bytes) => bytes);
  if (convert) return (bytes) => convert(read(bytes) as never);
  if (type.kind === 'string') return (bytes) => bufferOf(bytes).toString();
  if (!types.isIntegral(PHYSICAL_TYPES[element.physical!])) return read;
  const widen = types.isBigValued(type) ? BigInt : Number;
  return (bytes) => widen(read(bytes) as number | bigint);
}
