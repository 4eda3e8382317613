// Testing all rows of a batch against several conditions with SIMD. Columns are copied in pieces to the loops in
// ./assembly, which costs far less than a loop in JavaScript that reads them where they are.
import { scratch } from '../../columnar/allocator.js';
import type { FlatVector, NumberVector, Vector } from '../../columnar/vector.js';
import { baseOf } from '../../columnar/vector.js';
import { once } from '../../core/once.js';
import { MAX_INT } from '../../core/values.js';
import code from './assembly.wasm';
import type { IntegerRange } from './integer-ranges.js';

type Kernels = Readonly<{
  prepare(): void;
  keepInRange(values: number, count: number, min: number, span: number, mask: number): void;
  keepOrdered(lower: number, upper: number, count: number, allowsEqual: boolean, mask: number): void;
  keepEqualBytes(bytes: number, count: number, wanted: number, mask: number): void;
  keepBytesIn(bytes: number, count: number, bits: number, mask: number): void;
  addRows(added: number, count: number, mask: number): void;
  listRows(mask: number, count: number, first: number, target: number): number;
  countRows(mask: number, count: number): number;
}>;

type SimpleTest =
  | Readonly<{ kind: 'range'; values: Int32Array; min: number; max: number }>
  | Readonly<{ kind: 'order'; lower: Int32Array; upper: Int32Array; allowsEqual: boolean }>
  | Readonly<{ kind: 'flags'; values: Uint8Array; wanted: 0 | 1 }>
  /** A byte passes if it has its bit set. */
  | Readonly<{ kind: 'bytes'; values: Uint8Array; bits: Int32Array }>;

/** A row passes 'any' if it passes all tests of one alternative. */
export type MaskTest = SimpleTest | Readonly<{ kind: 'any'; alternatives: readonly (readonly SimpleTest[])[] }>;

/** A piece stays in the processor's nearest cache. */
const PIECE_ROWS = 4096;
const MAX_MASKED_ROWS = 1 << 17;
const MASK_BYTES = MAX_MASKED_ROWS / 8;
const PAGE_BYTES = 1 << 16;

/** The addresses of the parts of the memory. The kernels keep their table in the first page. */
const VALUES = PAGE_BYTES;
const OTHER_VALUES = VALUES + PIECE_ROWS * 4;
const BITS = OTHER_VALUES + PIECE_ROWS * 4;
const MASK = BITS + 64;
const ALTERNATIVE_MASK = MASK + MASK_BYTES;
const UNION_MASK = ALTERNATIVE_MASK + MASK_BYTES;
const ROWS = UNION_MASK + MASK_BYTES;
const PAGE_COUNT = Math.ceil((ROWS + MAX_MASKED_ROWS * 4 + 64) / PAGE_BYTES);

const instance = once(() => {
  const memory = new WebAssembly.Memory({ initial: PAGE_COUNT, maximum: PAGE_COUNT });
  const kernels = new WebAssembly.Instance(new WebAssembly.Module(code), { env: { memory } }).exports as Kernels;
  kernels.prepare();
  return { kernels, bytes: new Uint8Array(memory.buffer), words: new Int32Array(memory.buffer) };
});

const NO_ROW_PASSES: MaskTest = { kind: 'any', alternatives: [] };

const presence = ({ nulls }: FlatVector): SimpleTest[] => (nulls ? [{ kind: 'flags', values: nulls, wanted: 0 }] : []);

const isInt32 = (vector: Vector): vector is NumberVector & Readonly<{ values: Int32Array }> =>
  vector.form === 'number' && vector.values instanceof Int32Array;

/** Undefined if an alternative has alternatives of its own. */
export function anyMasks(all: readonly (readonly MaskTest[])[]): MaskTest[] | undefined {
  const alternatives = all.filter((tests) => !tests.includes(NO_ROW_PASSES));
  if (alternatives.flat().some(({ kind }) => kind === 'any')) return undefined;
  if (alternatives.length <= 1) return [...(alternatives[0] ?? [NO_ROW_PASSES])];
  return [{ kind: 'any', alternatives: alternatives as SimpleTest[][] }];
}

/** For the rows whose value lies in one of the ranges. Like the others, it is undefined for a vector in another lane. */
export function rangeMasks(vector: Vector, ranges: readonly IntegerRange[]): MaskTest[] | undefined {
  if (!isInt32(vector)) return undefined;
  const alternatives = ranges.map((range): MaskTest[] => {
    const min = Math.max(range.min, -MAX_INT - 1);
    const max = Math.min(range.max, MAX_INT);
    return [min > max ? NO_ROW_PASSES : { kind: 'range', values: vector.values, min, max }];
  });
  return [...presence(vector), ...anyMasks(alternatives)!];
}

export function orderMasks(lower: Vector, upper: Vector, allowsEqual: boolean): MaskTest[] | undefined {
  if (!isInt32(lower) || !isInt32(upper)) return undefined;
  return [
    ...presence(lower),
    ...presence(upper),
    { kind: 'order', lower: lower.values, upper: upper.values, allowsEqual },
  ];
}

export function nullMasks(vector: Vector, wantsNull: boolean): MaskTest[] | undefined {
  if (vector.form === 'indexed') return undefined;
  if (!wantsNull) return presence(vector);
  return [vector.nulls ? { kind: 'flags', values: vector.nulls, wanted: 1 } : NO_ROW_PASSES];
}

/** For the rows in which a boolean is true. */
export function truthMasks(booleans: Vector): MaskTest[] | undefined {
  const base = baseOf(booleans) as NumberVector;
  const { values, nulls } = base;
  if (booleans.form !== 'indexed')
    return values instanceof Uint8Array ? [...presence(base), { kind: 'flags', values, wanted: 1 }] : undefined;
  if (!(booleans.rows instanceof Uint8Array)) return undefined;
  const bits = new Int32Array(8);
  for (let entry = 0; entry < Math.min(values.length, 256); entry++)
    if (values[entry] === 1 && !nulls?.[entry]) bits[entry >> 5] |= 1 << entry;
  return [{ kind: 'bytes', values: booleans.rows, bits }];
}

/** The kernels take whole words of the mask. The bits beyond the last row are clear, and stay so. */
const roundedUp = (rowCount: number) => (rowCount + 63) & ~63;

function applyToPiece(test: SimpleTest, first: number, end: number, mask: number): void {
  const { kernels, bytes, words } = instance();
  const count = roundedUp(end - first);
  switch (test.kind) {
    case 'range':
      words.set(test.values.subarray(first, end), VALUES / 4);
      kernels.keepInRange(VALUES, count, test.min, test.max - test.min, mask);
      break;
    case 'order':
      words.set(test.lower.subarray(first, end), VALUES / 4);
      words.set(test.upper.subarray(first, end), OTHER_VALUES / 4);
      kernels.keepOrdered(VALUES, OTHER_VALUES, count, test.allowsEqual, mask);
      break;
    case 'flags':
      bytes.set(test.values.subarray(first, end), VALUES);
      kernels.keepEqualBytes(VALUES, count, test.wanted, mask);
      break;
    case 'bytes':
      bytes.set(test.values.subarray(first, end), VALUES);
      kernels.keepBytesIn(VALUES, count, BITS, mask);
  }
}

function applySimpleTest(test: SimpleTest, start: number, end: number, mask: number): void {
  if (test.kind === 'bytes') instance().words.set(test.bits, BITS / 4);
  const pieceRows = test.kind === 'flags' || test.kind === 'bytes' ? PIECE_ROWS * 4 : PIECE_ROWS;
  for (let first = start; first < end; first += pieceRows)
    applyToPiece(test, first, Math.min(end, first + pieceRows), mask + (first - start) / 8);
}

function applyAlternatives(alternatives: readonly (readonly SimpleTest[])[], start: number, end: number): void {
  const { kernels, bytes } = instance();
  const byteCount = roundedUp(end - start) / 8;
  bytes.fill(0, UNION_MASK, UNION_MASK + byteCount);
  for (const tests of alternatives) {
    bytes.copyWithin(ALTERNATIVE_MASK, MASK, MASK + byteCount);
    for (const test of tests) applySimpleTest(test, start, end, ALTERNATIVE_MASK);
    kernels.addRows(ALTERNATIVE_MASK, byteCount * 8, UNION_MASK);
  }
  bytes.copyWithin(MASK, UNION_MASK, UNION_MASK + byteCount);
}

/** Copies the rows of the mask, counted from `first`, to `target` from its place `at` on. Gives the place after them. */
function listMask(rowCount: number, first: number, target: Int32Array, at: number): number {
  const { kernels, words } = instance();
  const count = kernels.listRows(MASK, roundedUp(rowCount), first, ROWS);
  target.set(words.subarray(ROWS / 4, ROWS / 4 + count), at);
  return at + count;
}

/** The rows that pass all tests, in scratch space. */
export function selectByMasks(tests: readonly MaskTest[], rowCount: number): Int32Array {
  const { bytes } = instance();
  const selected = scratch.allocate(Int32Array, rowCount);
  let size = 0;
  for (let start = 0; start < rowCount; start += MAX_MASKED_ROWS) {
    const length = Math.min(MAX_MASKED_ROWS, rowCount - start);
    const lastByte = MASK + (length >> 3);
    bytes.fill(0xff, MASK, lastByte).fill(0, lastByte, MASK + roundedUp(length) / 8);
    if (length % 8 !== 0) bytes[lastByte] = (1 << (length % 8)) - 1;
    for (const test of tests) {
      if (test.kind === 'any') applyAlternatives(test.alternatives, start, start + length);
      else applySimpleTest(test, start, start + length, MASK);
    }
    size = listMask(length, start, selected, size);
  }
  return selected.subarray(0, size);
}

/** Makes each piece of the bits the mask in turn. */
function forEachMaskOf(bits: Int32Array, use: (firstBit: number, bitCount: number) => void): void {
  const { words } = instance();
  for (let start = 0; start < bits.length; start += MASK_BYTES / 4) {
    const piece = bits.subarray(start, start + MASK_BYTES / 4);
    words.set(piece, MASK / 4);
    if (piece.length % 2 === 1) words[MASK / 4 + piece.length] = 0;
    use(start * 32, piece.length * 32);
  }
}

/** The numbers of the bits that are set, counted from `first`. There are at most `maxCount`, and they lie in scratch space. */
export function listSetBits(bits: Int32Array, maxCount: number, first = 0): Int32Array {
  const listed = scratch.allocate(Int32Array, maxCount);
  let size = 0;
  forEachMaskOf(bits, (firstBit, bitCount) => {
    size = listMask(bitCount, first + firstBit, listed, size);
  });
  return listed.subarray(0, size);
}

export function countSetBits(bits: Int32Array): number {
  let count = 0;
  forEachMaskOf(bits, (_, bitCount) => {
    count += instance().kernels.countRows(MASK, roundedUp(bitCount));
  });
  return count;
}
