// Testing all rows of a batch against several conditions with SIMD. Columns are copied in pieces to the loops in
// ./assembly, which costs far less than a loop in JavaScript that reads them where they are.
import { scratch } from '../../columnar/allocator.js';
import type { NumberVector, Vector } from '../../columnar/vector.js';
import { baseOf } from '../../columnar/vector.js';
import { once } from '../../core/once.js';
import { MAX_INT } from '../../core/values.js';
import code from './assembly.wasm';
import type { IntegerTest } from './integer-tests.js';

type Kernels = Readonly<{
  prepare(): void;
  keepInRange(values: number, count: number, min: number, span: number, mask: number): void;
  keepBytesIn(bytes: number, count: number, bits: number, mask: number): void;
  listRows(mask: number, count: number, first: number, target: number): number;
}>;

/** Integers pass if they lie in the range, and bytes if they have their bit set. */
export type MaskTest =
  | Readonly<{ kind: 'integers'; values: Int32Array; min: number; max: number }>
  | Readonly<{ kind: 'bytes'; values: Uint8Array; bits: Int32Array }>;

/** A piece stays in the processor's nearest cache. */
const PIECE_ROWS = 4096;
const MAX_MASKED_ROWS = 1 << 17;
const PAGE_BYTES = 1 << 16;
const PAGE_COUNT = 2;

/** The addresses of the parts of the memory. The kernels keep their table in the first page. */
const VALUES = PAGE_BYTES;
const ROWS = VALUES + PIECE_ROWS * 4;
const MASK = ROWS + PIECE_ROWS * 4 + 64;
const BITS = MASK + MAX_MASKED_ROWS / 8;

const instance = once(() => {
  const memory = new WebAssembly.Memory({ initial: PAGE_COUNT, maximum: PAGE_COUNT });
  const kernels = new WebAssembly.Instance(new WebAssembly.Module(code), { env: { memory } }).exports as Kernels;
  kernels.prepare();
  return { kernels, bytes: new Uint8Array(memory.buffer), words: new Int32Array(memory.buffer) };
});

function bitsOfBytes(passes: (value: number) => boolean, valueCount: number): Int32Array {
  const bits = new Int32Array(8);
  for (let value = 0; value < valueCount; value++) if (passes(value)) bits[value >> 5] |= 1 << value;
  return bits;
}

const ONLY_ZERO = bitsOfBytes(() => true, 1);
const ONLY_ONE = bitsOfBytes((value) => value === 1, 2);

const presence = ({ nulls }: NumberVector): MaskTest[] =>
  nulls ? [{ kind: 'bytes', values: nulls, bits: ONLY_ZERO }] : [];

/** Undefined for a vector in another lane, and for a bitmap, which a plain loop tests as quickly. */
export function integerMasks(vector: Vector, { min, max, bits }: IntegerTest): MaskTest[] | undefined {
  if (vector.form !== 'number' || !(vector.values instanceof Int32Array)) return undefined;
  const low = Math.max(min, -MAX_INT - 1);
  const high = Math.min(max, MAX_INT);
  if (low > high || bits) return undefined;
  return [...presence(vector), { kind: 'integers', values: vector.values, min: low, max: high }];
}

/** For the rows in which a boolean is true. */
export function truthMasks(booleans: Vector): MaskTest[] | undefined {
  const base = baseOf(booleans) as NumberVector;
  const { values, nulls } = base;
  if (booleans.form !== 'indexed')
    return values instanceof Uint8Array ? [...presence(base), { kind: 'bytes', values, bits: ONLY_ONE }] : undefined;
  if (!(booleans.rows instanceof Uint8Array)) return undefined;
  const bits = bitsOfBytes((entry) => values[entry] === 1 && !nulls?.[entry], Math.min(values.length, 256));
  return [{ kind: 'bytes', values: booleans.rows, bits }];
}

/** The kernels take whole words of the mask. The bits beyond the last row are clear, and stay so. */
const roundedUp = (rowCount: number) => (rowCount + 63) & ~63;

function applyTest(test: MaskTest, start: number, end: number): void {
  const { kernels, bytes, words } = instance();
  if (test.kind === 'bytes') words.set(test.bits, BITS / 4);
  for (let first = start; first < end; first += PIECE_ROWS) {
    const values = test.values.subarray(first, Math.min(end, first + PIECE_ROWS));
    const count = roundedUp(values.length);
    const mask = MASK + (first - start) / 8;
    if (test.kind === 'bytes') {
      bytes.set(values, VALUES);
      kernels.keepBytesIn(VALUES, count, BITS, mask);
    } else {
      words.set(values, VALUES / 4);
      kernels.keepInRange(VALUES, count, test.min, test.max - test.min, mask);
    }
  }
}

/** The rows that pass all tests, in scratch space. */
export function selectByMasks(tests: readonly MaskTest[], rowCount: number): Int32Array {
  const { kernels, bytes, words } = instance();
  const selected = scratch.allocate(Int32Array, rowCount);
  let size = 0;
  for (let start = 0; start < rowCount; start += MAX_MASKED_ROWS) {
    const length = Math.min(MAX_MASKED_ROWS, rowCount - start);
    const lastByte = MASK + (length >> 3);
    bytes.fill(0xff, MASK, lastByte).fill(0, lastByte, MASK + roundedUp(length) / 8);
    if (length % 8 !== 0) bytes[lastByte] = (1 << (length % 8)) - 1;
    for (const test of tests) applyTest(test, start, start + length);
    for (let done = 0; done < length; done += PIECE_ROWS) {
      const count = roundedUp(Math.min(PIECE_ROWS, length - done));
      const found = kernels.listRows(MASK + done / 8, count, start + done, ROWS);
      if (found > 0) selected.set(words.subarray(ROWS / 4, ROWS / 4 + found), size);
      size += found;
    }
  }
  return selected.subarray(0, size);
}
