// The least and greatest of some stored values, in the order that the format defines for their type.
import { isUtf8 } from 'node:buffer';
import { viewOf } from '../../../columnar/select.js';
import type { DataType } from '../../../core/types.js';
import { isFloating } from '../../../core/types.js';
import { type PlainValues, sliceValues } from '../stored-values.js';
import type { Region } from '../workspace.js';
import { layoutOf } from './encoders.js';

/** As the library that writes the footer takes them. Bytes may lie in the values. */
export type Bound = number | bigint | Uint8Array;
export type Bounds = Readonly<{ min: Bound; max: Bound }>;

const usedBytesOf = (values: PlainValues) =>
  values.form === 'text' ? values.bytes.subarray(values.offsets[0], values.offsets[values.length]) : values.bytes;

function byteBoundsOf(values: PlainValues, type: DataType, region: Region): Bounds | undefined {
  // Text that is not UTF-8 has another order once it is decoded.
  if (type.kind === 'string' && !isUtf8(usedBytesOf(values))) return undefined;
  const rows = region.allocate(Int32Array, 2);
  region.kernels.findByteBounds(...layoutOf(values), type.kind === 'decimal', rows.byteOffset);
  const boundAt = (row: number) => {
    const bytes = usedBytesOf(sliceValues(values, row, row + 1));
    if (type.kind !== 'decimal') return bytes;
    return (viewOf(bytes).getBigInt64(0) << 64n) | viewOf(bytes).getBigUint64(8);
  };
  return { min: boundAt(rows[0]), max: boundAt(rows[1]) };
}

/** There must be at least one value. */
export function boundsOf(values: PlainValues, type: DataType, region: Region): Bounds | undefined {
  if (type.kind === 'boolean') return undefined;
  if (values.form === 'text' || values.width > 8) return byteBoundsOf(values, type, region);
  const { bytes, width, length } = values;
  const found = region.allocate(Uint8Array, width * 2);
  region.kernels.findNumberBounds(bytes.byteOffset, width, isFloating(type), length, found.byteOffset);
  const view = viewOf(found);
  if (!isFloating(type)) {
    const read = (at: number) => (width === 4 ? view.getInt32(at, true) : view.getBigInt64(at, true));
    return { min: read(0), max: read(width) };
  }
  const read = (at: number) => (width === 4 ? view.getFloat32(at, true) : view.getFloat64(at, true));
  // The format wants no NaN in the bounds, and both zeros within them.
  return Number.isNaN(read(0)) ? undefined : { min: read(0) || -0, max: read(width) || 0 };
}

const isLess = (a: Bound, b: Bound) =>
  a instanceof Uint8Array ? Buffer.compare(a, b as Uint8Array) < 0 : a < (b as number | bigint);

export const joinBounds = (a: Bounds, b: Bounds): Bounds => ({
  min: isLess(b.min, a.min) ? b.min : a.min,
  max: isLess(a.max, b.max) ? b.max : a.max,
});
