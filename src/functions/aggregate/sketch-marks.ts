// The marks of a sketch for a vector of numbers or texts. They are copied in pieces to the loops in ./assembly.

import { scratch, withScratch } from '../../columnar/allocator.js';
import { flatten, slice } from '../../columnar/select.js';
import type { NumberVector, TextVector, Vector, WideVector } from '../../columnar/vector.js';
import { limbsOf } from '../../columnar/vector.js';
import { doubleWords, integerWords, signWords } from '../../columnar/words.js';
import { once } from '../../core/once.js';
import type { DataType } from '../../core/types.js';
import { isBigValued, isNumberLike, isText } from '../../core/types.js';
import { exceedsLong } from '../system/vector-hashes.js';
import code from './assembly.wasm';

type Kernels = Readonly<{
  markInts(source: number, count: number, indexBits: number, target: number): void;
  markLongs(low: number, high: number, stride: number, count: number, indexBits: number, target: number): void;
  markTexts(bytes: number, offsets: number, count: number, indexBits: number, target: number): void;
}>;

const PIECE_ROWS = 2048;
const PAGE_BYTES = 1 << 16;
const PAGE_COUNT = 4;
/** The addresses of the three parts of the memory. */
const MARKS = 0;
const WORDS = PIECE_ROWS * 4;
const BYTES = PAGE_BYTES;
const MAX_PIECE_BYTES = PAGE_COUNT * PAGE_BYTES - BYTES;
/** With more, a mark does not fit 31 bits. */
const MAX_INDEX_BITS = 25;

const instance = once(() => {
  const memory = new WebAssembly.Memory({ initial: PAGE_COUNT, maximum: PAGE_COUNT });
  return {
    kernels: new WebAssembly.Instance(new WebAssembly.Module(code), { env: { memory } }).exports as Kernels,
    marks: new Int32Array(memory.buffer, MARKS, PIECE_ROWS),
    words: new Int32Array(memory.buffer, WORDS),
    bytes: new Uint8Array(memory.buffer, BYTES),
  };
});

/** Gives how many of the first rows it has marked, which is none if the first is too long. */
function markTexts({ offsets, bytes, length }: TextVector, indexBits: number): number {
  const memory = instance();
  let count = length;
  while (offsets[count] - offsets[0] > MAX_PIECE_BYTES) count >>= 1;
  memory.words.set(offsets.subarray(0, count + 1));
  memory.bytes.set(bytes.subarray(offsets[0], offsets[count]));
  memory.kernels.markTexts(BYTES, WORDS, count, indexBits, MARKS);
  return count;
}

function markNumbers(numbers: NumberVector | WideVector, type: DataType, indexBits: number): number {
  const { kernels, words } = instance();
  const { length } = numbers;
  if (numbers.form === 'wide') {
    words.set(limbsOf(numbers));
    kernels.markLongs(WORDS, WORDS + 4, 16, length, indexBits, MARKS);
  } else if (type.kind === 'double' || isBigValued(type)) {
    const [low, high = signWords(low)] = type.kind === 'double' ? doubleWords(numbers) : integerWords(numbers, type);
    words.set(low);
    words.set(high, length);
    kernels.markLongs(WORDS, WORDS + length * 4, 4, length, indexBits, MARKS);
  } else {
    words.set(numbers.values);
    kernels.markInts(WORDS, length, indexBits, MARKS);
  }
  return length;
}

/** Undefined for a type that is hashed in several parts or in another form, and where a text is very long. */
export function plainMarksOf(values: Vector, type: DataType, indexBits: number): Int32Array | undefined {
  const isPlain = isText(type) || (isNumberLike(type) && type.kind !== 'float' && !exceedsLong(type));
  if (!isPlain || indexBits > MAX_INDEX_BITS) return undefined;
  const marks = scratch.allocate(Int32Array, values.length);
  for (let done = 0; done < marks.length; ) {
    const count = withScratch(() => {
      const piece = flatten(slice(values, done, Math.min(marks.length, done + PIECE_ROWS)));
      return piece.form === 'text'
        ? markTexts(piece, indexBits)
        : markNumbers(piece as NumberVector | WideVector, type, indexBits);
    });
    if (count === 0) return undefined;
    marks.set(instance().marks.subarray(0, count), done);
    done += count;
  }
  return marks;
}
