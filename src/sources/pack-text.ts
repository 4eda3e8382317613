import type { Allocator } from '../columnar/allocator.js';

const WORD_BYTES = 4;
/** From this length on, making a view for `set` beats a loop. */
const LONG_VALUE_BYTES = 160;

/** Gathers scattered values end to end: value i begins at `starts[i]`, and goes to `offsets[i]`. */
export function packText(
  bytes: Uint8Array,
  starts: Int32Array,
  offsets: Int32Array,
  allocator?: Allocator,
): Uint8Array {
  const byteCount = offsets[starts.length];
  // Whole words are copied. The next value, or the spare word at the end, takes what is too much.
  const packed = allocator?.allocate(Uint8Array, byteCount + WORD_BYTES) ?? new Uint8Array(byteCount + WORD_BYTES);
  const source = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const target = new DataView(packed.buffer, packed.byteOffset, packed.length);
  const safeEnd = bytes.length - WORD_BYTES;
  for (let row = 0; row < starts.length; row++) {
    const start = starts[row];
    const at = offsets[row];
    const length = offsets[row + 1] - at;
    if (length >= LONG_VALUE_BYTES || start + length > safeEnd) packed.set(bytes.subarray(start, start + length), at);
    else for (let i = 0; i < length; i += 4) target.setInt32(at + i, source.getInt32(start + i, true), true);
  }
  return packed.subarray(0, byteCount);
}
