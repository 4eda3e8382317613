// A bit for the hash of each key of a table. It is small enough for the processor's cache and is tested without a branch,
// so a join in which most rows have no match spares them the table.

import { arena, scratch } from '../../columnar/allocator.js';
import { uniform } from '../../columnar/loops.js';
import { inSlices, type SliceLoop } from '../../columnar/slices.js';
import { type Code, compile, integer, js } from '../../core/code.js';

type Loop = SliceLoop<[words: readonly Int32Array[], bits: Int32Array, rows: Int32Array | undefined]>;

const MIN_BITS_PER_KEY = 12;
const MAX_BITS = 2 ** 30;

const loops = new Map<string, Loop>();

/** `useBit` gets the number of the row's bit as `place`. */
function loopFor(name: string, wordCount: number, useBit: Code): Loop {
  const variant = `${name} ${wordCount}`;
  if (!loops.has(variant)) {
    const places = Array.from({ length: wordCount }, (_, j) => integer(j));
    const source = js`function sieveKeys(start, end, before, words, bits, rows) {
      ${places.map((j) => js`const words${j} = words[${j}];`)}
      const shift = Math.clz32(bits.length * 32 - 1);
      let count = before | 0;
      for (let row = start; row < end; row++) {
        let hash = 0;
        ${places.map((j) => js`hash = Math.imul((hash ^ (hash >>> 15)) + words${j}[row], 0x85ebca6b);`)}
        const place = (hash >>> shift) | 0;
        ${useBit}
      }
      return count;
    }`;
    loops.set(variant, compile(source));
  }
  return loops.get(variant)!;
}

/** Takes each word of the keys by id. */
export function sieveOf(keys: readonly Int32Array[]): Int32Array {
  const [{ length }] = keys;
  const bitCount = Math.min(MAX_BITS, 2 ** Math.ceil(Math.log2(Math.max(1024, length * MIN_BITS_PER_KEY))));
  const bits = arena.allocate(Int32Array, bitCount / 32);
  inSlices(loopFor('mark', keys.length, js`bits[place >> 5] |= 1 << place;`), length, uniform(keys), bits, undefined);
  return bits;
}

/** The rows that may have one of the keys, in scratch space. */
export function rowsPassing(bits: Int32Array, words: readonly Int32Array[]): Int32Array {
  const rows = scratch.allocate(Int32Array, words[0].length);
  const loop = loopFor(
    'test',
    words.length,
    js`rows[count] = row; count = (count + ((bits[place >> 5] >> place) & 1)) | 0;`,
  );
  return rows.subarray(0, inSlices(loop, rows.length, uniform(words), bits, rows));
}
