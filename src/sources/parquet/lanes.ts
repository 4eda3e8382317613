// Makes vectors of stored values, in the narrowest lane that holds them. leaf-types.ts defines what the values mean, one
// at a time; the loops here give the same results quickly, and leave to it whatever they cannot do.
import { type ArrayClass, copyArray, type TypedArray } from '../../columnar/allocator.js';
import { numberRange } from '../../columnar/statistics.js';
import { type FlatVector, numberVector, textVector, type WideVector, wideVector } from '../../columnar/vector.js';
import { isDatetime } from '../../core/types.js';
import type { Element } from './footer.js';
import { FIRST_GREGORIAN_DAY, START_OF_ZONE_HISTORY } from './julian.js';
import { interpret, isStoredAsIs, leafType } from './leaf-types.js';
import type { PlainValues } from './stored-values.js';
import type { Region } from './workspace.js';

const UUID_BYTES = 16;
const UUID_CHARACTERS = 36;
const MAX_TIME_CHARACTERS = 15;
const MICROS_PER_UNIT: Readonly<Record<string, number>> = { SECONDS: 1_000_000, MILLIS: 1000 };

/** Values follow a page's levels, so they may lie at any address. */
function viewAs<T extends TypedArray>(kind: ArrayClass<T>, bytes: Uint8Array, region: Region): T {
  const aligned = bytes.byteOffset % kind.BYTES_PER_ELEMENT === 0 ? bytes : copyArray(bytes, region);
  return new kind(aligned.buffer, aligned.byteOffset, aligned.length / kind.BYTES_PER_ELEMENT);
}

function widened(source: number, count: number, isSigned: boolean, region: Region): WideVector {
  const words = region.allocate(BigInt64Array, count * 2);
  region.kernels.int64ToWide(source, count, isSigned, words.byteOffset);
  return wideVector(words);
}

/** `source` is the address of 64-bit integers. */
function narrowed(source: number, count: number, region: Region): FlatVector {
  const { kernels } = region;
  const doubles = region.allocate(Float64Array, count);
  const { buffer, byteOffset } = doubles;
  if (kernels.int64ToInt32(source, count, byteOffset)) return numberVector(new Int32Array(buffer, byteOffset, count));
  return kernels.int64ToDoubles(source, count, byteOffset)
    ? numberVector(doubles)
    : widened(source, count, true, region);
}

function narrowedWide(wide: WideVector, region: Region): FlatVector {
  const { byteOffset } = region.allocate(BigInt64Array, wide.length);
  const fits = region.kernels.wideToInt64(wide.words.byteOffset, wide.length, byteOffset);
  return fits ? narrowed(byteOffset, wide.length, region) : wide;
}

/** The vector of the values' physical type. */
function physicalVector(values: PlainValues, { physical }: Element, region: Region): FlatVector {
  if (values.form === 'text') return textVector(values.offsets, values.bytes);
  const { bytes, length, width } = values;
  switch (physical) {
    case 'BOOLEAN':
      return numberVector(bytes);
    case 'INT32':
      return numberVector(viewAs(Int32Array, bytes, region));
    case 'INT64':
      return narrowed(bytes.byteOffset, length, region);
    case 'DOUBLE':
      return numberVector(viewAs(Float64Array, bytes, region));
    case 'FLOAT': {
      const doubles = region.allocate(Float64Array, length);
      region.kernels.floatsToDoubles(bytes.byteOffset, length, doubles.byteOffset);
      return numberVector(doubles);
    }
    default: {
      const offsets = region.allocate(Int32Array, length + 1);
      for (let row = 0; row <= length; row++) offsets[row] = row * width;
      return textVector(offsets, bytes);
    }
  }
}

function decimalsOf(values: PlainValues, region: Region): FlatVector | undefined {
  const words = region.allocate(BigInt64Array, values.length * 2);
  const offsets = values.form === 'text' ? values.offsets.byteOffset : 0;
  const width = values.form === 'fixed' ? values.width : 0;
  const fits = region.kernels.fromBigEndian(values.bytes.byteOffset, offsets, width, values.length, words.byteOffset);
  return fits ? narrowedWide(wideVector(words), region) : undefined;
}

function uuidsOf({ bytes, length }: PlainValues, region: Region): FlatVector {
  const offsets = region.allocate(Int32Array, length + 1);
  const text = region.allocate(Uint8Array, length * UUID_CHARACTERS);
  region.kernels.formatUuids(bytes.byteOffset, length, offsets.byteOffset, text.byteOffset);
  return textVector(offsets, text);
}

function timesOf(micros: number, count: number, region: Region): FlatVector | undefined {
  const offsets = region.allocate(Int32Array, count + 1);
  const text = region.allocate(Uint8Array, count * MAX_TIME_CHARACTERS);
  if (!region.kernels.formatTimes(micros, count, offsets.byteOffset, text.byteOffset)) return undefined;
  return textVector(offsets, text.subarray(0, offsets[count]));
}

/** Takes the address of 64-bit counts of a unit, and gives that of microseconds. Undefined if one is too large. */
function inMicros(source: number, count: number, unit: string, region: Region): number | undefined {
  if (unit === 'MICROS') return source;
  const { kernels } = region;
  const { byteOffset } = region.allocate(BigInt64Array, count);
  if (unit === 'NANOS') kernels.nanosToMicros(source, count, byteOffset);
  else if (!kernels.multiplyInt64(source, count, MICROS_PER_UNIT[unit], byteOffset)) return undefined;
  return byteOffset;
}

/** For a type whose values are not the stored ones. The calendar is not considered. */
function converted(values: PlainValues, element: Element, region: Region): FlatVector | undefined {
  const { physical, annotation = '', durationUnit } = element;
  const { kernels } = region;
  const { length } = values;
  const isBytes = physical!.endsWith('BYTE_ARRAY');
  if (isBytes && annotation === 'DECIMAL') return decimalsOf(values, region);
  if (isBytes && annotation === 'UUID' && values.form === 'fixed' && values.width === UUID_BYTES)
    return uuidsOf(values, region);
  let source = values.bytes.byteOffset;
  if (physical === 'INT96' || (physical === 'INT32' && (annotation === 'UINT_32' || annotation === 'TIME_MILLIS'))) {
    const { byteOffset } = region.allocate(BigInt64Array, length);
    if (physical === 'INT96') kernels.fromInt96(source, length, byteOffset);
    else kernels.unsignedToInt64(source, length, byteOffset);
    if (annotation !== 'TIME_MILLIS' || physical === 'INT96') return narrowed(byteOffset, length, region);
    source = byteOffset;
  } else if (physical !== 'INT64') return undefined;
  if (annotation === 'UINT_64') return narrowedWide(widened(source, length, false, region), region);
  const unit = durationUnit ?? /TIME.*_(\w+)$/.exec(annotation)?.[1];
  const micros = unit && inMicros(source, length, unit, region);
  if (!micros) return undefined;
  return annotation.startsWith('TIME_') ? timesOf(micros, length, region) : narrowed(micros, length, region);
}

/** Whether the Julian calendar makes no difference to these days or instants. */
function isRecent(vector: FlatVector, isDate: boolean): boolean {
  const start = isDate ? FIRST_GREGORIAN_DAY : Number(START_OF_ZONE_HISTORY);
  return vector.form === 'number' && numberRange(vector.values, null)[0] >= start;
}

/** The result lies in `region` or in the values' arrays. */
export function vectorOfStored(values: PlainValues, element: Element, region: Region): FlatVector {
  const quick = isStoredAsIs(element) ? physicalVector(values, element, region) : converted(values, element, region);
  const type = element.julianZone && leafType(element);
  if (quick && (!type || !isDatetime(type) || isRecent(quick, type.kind === 'date'))) return quick;
  return region.adopt(interpret(physicalVector(values, element, region), element));
}
