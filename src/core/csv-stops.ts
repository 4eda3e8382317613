// Finds the bytes at which a field may end. It tests four at a time, since a loop over single bytes was most of a read.

export const LF = 10;
export const CR = 13;

/** Sets the top bit of each byte of `word` that is zero, and no other bit. */
const zeroBytes = (word: number) => ~(((word & 0x7f7f7f7f) + 0x7f7f7f7f) | 0 | word) & 0x80808080;

/** Bit i is set if the byte at `start + i` is the separator, or one from 8 to 15, as LF and CR are. */
function candidatesAt(view: DataView, start: number, separators: number): number {
  let bits = 0;
  for (let i = 0; i < 32; i += 4) {
    const word = view.getInt32(start + i, true);
    const found = zeroBytes(word ^ separators) | zeroBytes((word & 0xf8f8f8f8) ^ 0x08080808);
    // Multiplying gathers the four top bits, one from each byte, side by side.
    bits |= (Math.imul(found >>> 7, 0x01020408) >>> 24) << i;
  }
  return bits;
}

function addWholeBlocks(bytes: Uint8Array, end: number, separator: number, stops: Int32Array): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const separators = Math.imul(separator, 0x01010101);
  let count = 0;
  for (let start = 0; start < end; start += 32) {
    for (let bits = candidatesAt(view, start, separators); bits !== 0; bits &= (bits - 1) | 0) {
      const at = start + 31 - Math.clz32(bits & (~bits + 1));
      const byte = bytes[at];
      if (byte === separator || byte === LF || byte === CR) stops[count++] = at;
    }
  }
  return count;
}

/**
 * Fills `stops` with where separators and line breaks are, quoted or not, and where `bytes` end. Gives their number,
 * which may be more than `stops` has room for.
 */
export function findStops(bytes: Uint8Array, separator: number, stops: Int32Array): number {
  const blocksEnd = bytes.length & ~31;
  let count = addWholeBlocks(bytes, blocksEnd, separator, stops);
  for (let at = blocksEnd; at < bytes.length; at++)
    if (bytes[at] === separator || bytes[at] === LF || bytes[at] === CR) stops[count++] = at;
  stops[count] = bytes.length;
  return count + 1;
}
