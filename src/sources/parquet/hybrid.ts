// Parquet's hybrid of runs and packed bits, which holds levels and dictionary codes.
import type { Rows } from '../../columnar/vector.js';
import type { Code } from '../../core/code.js';
import { compile, integer, js } from '../../core/code.js';
import { viewOf } from './footer.js';

/** The widest value that a 32-bit word holds at any offset within its first byte. */
const MAX_WORD_BITS = 25;
/** Values are packed in groups of this many, which so take a whole number of bytes. */
const GROUP = 8;
/** On fewer values, generating a loop costs more than it saves. */
const MIN_GENERATED_VALUES = 4096;

export const bitWidthOf = (largest: number) => 32 - Math.clz32(largest);

/** Gives a negative number if some value is above `largest`. */
type GroupLoop = (view: DataView, start: number, target: Rows, first: number, end: number, largest: number) => number;

function groupLoopSource(width: number): Code {
  const statements: Code[] = [];
  for (let j = 0, wordBit = -32; j < GROUP; j++) {
    const bit = j * width;
    if (bit + width > wordBit + 32) {
      wordBit = bit - (bit % 8);
      statements.push(js`word = view.getInt32((at + ${integer(wordBit / 8)}) | 0, true);`);
    }
    statements.push(js`value = (word >>> ${integer(bit - wordBit)}) & ${integer(2 ** width - 1)};
      target[(i + ${integer(j)}) | 0] = value;
      slack |= largest - value;`);
  }
  return js`function (view, start, target, first, end, largest) {
    let word = 0, value = 0, slack = 0;
    for (let i = first | 0, at = start | 0; i < end; i = (i + 8) | 0, at = (at + ${integer(width)}) | 0) { ${statements} }
    return slack;
  }`;
}

const groupLoops: GroupLoop[] = [];

function groupLoopFor(width: number, target: Rows): GroupLoop | undefined {
  if (width > MAX_WORD_BITS || target.length < MIN_GENERATED_VALUES) return undefined;
  const variant = width * 8 + target.BYTES_PER_ELEMENT;
  groupLoops[variant] ??= compile(groupLoopSource(width), `${variant}`);
  return groupLoops[variant];
}

/** Like a GroupLoop, for any width and count, and without reading past the last value. */
function unpack(
  bytes: Uint8Array,
  start: number,
  width: number,
  target: Rows,
  first: number,
  end: number,
  largest: number,
) {
  const mask = (2 ** width - 1) | 0;
  let slack = 0;
  for (let i = first, bit = 0; i < end; i++, bit += width) {
    const at = start + (bit >>> 3);
    const word = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
    const value = ((bit & 7) > 0 ? (word >>> (bit & 7)) | (bytes[at + 4] << (32 - (bit & 7))) : word) & mask;
    target[i] = value;
    slack |= value | (largest - value);
  }
  return slack;
}

/** Fills `target` with values of `width` bits, of which none may be above `largest`. */
export function decodeHybrid(bytes: Uint8Array, width: number, target: Rows, largest: number): void {
  const view = viewOf(bytes);
  const groupLoop = groupLoopFor(width, target);
  let slack = 0;
  for (let at = 0, done = 0; done < target.length; ) {
    let header = 0;
    for (let shift = 0, more = true; more; shift += 7) {
      if (at >= bytes.length) throw new Error('a page ends early');
      header |= (bytes[at] & 0x7f) << shift;
      more = bytes[at++] > 0x7f;
    }
    const count = header >>> 1;
    const end = Math.min(target.length, done + (header & 1 ? count * GROUP : count));
    if (header & 1) {
      const byteEnd = at + Math.ceil(((end - done) * width) / 8);
      if (byteEnd > bytes.length) throw new Error('a page ends early');
      const isWhole = groupLoop && (end - done) % GROUP === 0 && byteEnd + 4 <= bytes.length;
      slack |= isWhole
        ? groupLoop(view, at, target, done, end, largest)
        : unpack(bytes, at, width, target, done, end, largest);
      at += count * width;
    } else {
      let value = 0;
      for (let shift = 0; shift < width; shift += 8) value |= bytes[at++] << shift;
      target.fill(value, done, end);
      slack |= value | (largest - value);
    }
    done = end;
  }
  if (slack < 0) throw new Error('a page has a level or a dictionary code that is out of range');
}
