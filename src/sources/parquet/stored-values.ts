// Values as a page holds them once its encoding is undone, so that any of them can be picked. They have no NULLs.
import { classOf, type TypedArray } from '../../columnar/allocator.js';
import type { Rows } from '../../columnar/vector.js';
import type { Region } from './workspace.js';

export type FixedValues = Readonly<{ form: 'fixed'; length: number; width: number; bytes: Uint8Array }>;
export type TextValues = Readonly<{ form: 'text'; length: number; offsets: Int32Array; bytes: Uint8Array }>;
export type PlainValues = FixedValues | TextValues;
/** Places in the chunk's dictionary. */
export type CodedValues = Readonly<{ form: 'codes'; length: number; codes: Rows }>;
export type StoredValues = PlainValues | CodedValues;

export const fixedValues = (bytes: Uint8Array, width: number, length: number): FixedValues => ({
  form: 'fixed',
  length,
  width,
  bytes,
});
export const textValues = (offsets: Int32Array, bytes: Uint8Array): TextValues => ({
  form: 'text',
  length: offsets.length - 1,
  offsets,
  bytes,
});
export const codedValues = (codes: Rows): CodedValues => ({ form: 'codes', length: codes.length, codes });

export function sliceValues(values: PlainValues, start: number, end: number): PlainValues;
export function sliceValues(values: StoredValues, start: number, end: number): StoredValues;
export function sliceValues(values: StoredValues, start: number, end: number): StoredValues {
  switch (values.form) {
    case 'fixed':
      return fixedValues(values.bytes.subarray(start * values.width, end * values.width), values.width, end - start);
    case 'text':
      return textValues(values.offsets.subarray(start, end + 1), values.bytes);
    case 'codes':
      return codedValues(values.codes.subarray(start, end));
  }
}

/** Takes `perRow` elements of the array for each of the rows. */
export function gathered<T extends TypedArray>(array: T, rows: Rows, region: Region, perRow = 1): T {
  const target = region.allocate(classOf(array), rows.length * perRow);
  const width = array.BYTES_PER_ELEMENT * perRow;
  region.kernels.gather(
    array.byteOffset,
    width,
    rows.byteOffset,
    rows.BYTES_PER_ELEMENT,
    rows.length,
    target.byteOffset,
  );
  return target;
}

/** The same for rows that ascend. */
export function picked<T extends TypedArray>(array: T, rows: Int32Array, region: Region, perRow = 1): T {
  const target = region.allocate(classOf(array), rows.length * perRow);
  const width = array.BYTES_PER_ELEMENT * perRow;
  region.kernels.gatherAscending(array.byteOffset, width, rows.byteOffset, rows.length, target.byteOffset);
  return target;
}

/** The rows ascend, so the result is no larger than the values. */
export function pickValues(values: PlainValues, rows: Int32Array, region: Region): PlainValues;
export function pickValues(values: StoredValues, rows: Int32Array, region: Region): StoredValues;
export function pickValues(values: StoredValues, rows: Int32Array, region: Region): StoredValues {
  if (values.form === 'codes') return codedValues(picked(values.codes, rows, region));
  if (values.form === 'fixed')
    return fixedValues(picked(values.bytes, rows, region, values.width), values.width, rows.length);
  const { kernels } = region;
  const offsets = region.allocate(Int32Array, rows.length + 1);
  kernels.gatherLengths(values.offsets.byteOffset, rows.byteOffset, rows.length, offsets.byteOffset);
  const bytes = region.allocate(Uint8Array, offsets[rows.length]);
  kernels.gatherTexts(
    values.bytes.byteOffset,
    values.offsets.byteOffset,
    rows.byteOffset,
    rows.length,
    bytes.byteOffset,
  );
  return textValues(offsets, bytes);
}

export const totalLength = (parts: readonly Readonly<{ length: number }>[]) =>
  parts.reduce((sum, { length }) => sum + length, 0);

/** The result has the widest of their element types. */
export function joinArrays<T extends Rows>(parts: readonly T[], region: Region): T {
  if (parts.length === 1) return parts[0];
  const widest = parts.reduce((a, b) => (b.BYTES_PER_ELEMENT > a.BYTES_PER_ELEMENT ? b : a));
  const joined = region.allocate(classOf(widest), totalLength(parts));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}

function joinTexts(parts: readonly TextValues[], region: Region): TextValues {
  const offsets = region.allocate(Int32Array, totalLength(parts) + 1);
  const used = parts.map((part) => part.bytes.subarray(part.offsets[0], part.offsets[part.length]));
  if (totalLength(used) >= 2 ** 31) throw new Error('a batch of its rows has more than 2 GB of text');
  let row = 0;
  let byteCount = 0;
  for (const [i, part] of parts.entries()) {
    const target = offsets.byteOffset + row * offsets.BYTES_PER_ELEMENT;
    region.kernels.addToAll(part.offsets.byteOffset, part.length + 1, byteCount - part.offsets[0], target);
    row += part.length;
    byteCount += used[i].length;
  }
  return textValues(offsets, joinArrays(used, region));
}

/** The parts have one form. */
export function joinValues(parts: readonly StoredValues[], region: Region): StoredValues {
  const [first] = parts;
  if (parts.length === 1) return first;
  if (first.form === 'text') return joinTexts(parts as TextValues[], region);
  if (first.form === 'codes')
    return codedValues(
      joinArrays(
        (parts as CodedValues[]).map(({ codes }) => codes),
        region,
      ),
    );
  const bytes = joinArrays(
    (parts as FixedValues[]).map((part) => part.bytes),
    region,
  );
  return fixedValues(bytes, first.width, totalLength(parts));
}
