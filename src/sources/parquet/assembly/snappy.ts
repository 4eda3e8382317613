// Decompresses Snappy's block format. The native library is no quicker and cannot write into given memory, and
// collecting the buffers that it returns would take a third of the time of a scan.
import { copyInSteps } from './memory';

/** The quick loop may read and write this far beyond an element's start. */
const REACH: usize = 80;
const LITERAL = 0;
/** The length that the table gives a tag which the quick loop leaves to `decodeElement`. */
const RARE: u32 = 255;

/** By tag: the length in the lowest byte, then the high bits of the offset, and in the upper half a mask for its low bits. */
const TAGS = memory.data(256 * 4, 4);

function describeTag(tag: u32): u32 {
  const kind = tag & 3;
  const length = (tag >> 2) + 1;
  if (kind === LITERAL) return length > 60 ? RARE : length;
  if (kind === 1) return (4 + ((tag >> 2) & 7)) | ((tag >> 5) << 8) | 0x00ff0000;
  return kind === 2 ? length | 0xffff0000 : RARE;
}

for (let tag: u32 = 0; tag < 256; tag++) store<u32>(TAGS + tag * 4, describeTag(tag));

function littleEndian(from: usize, byteCount: usize): usize {
  return load<u32>(from) & (u32.MAX_VALUE >> (32 - u32(byteCount) * 8));
}

/** Where `decodeElement` left off. */
let nextSource: usize = 0;
let nextTarget: usize = 0;

/** Decodes one element of any kind, with all checks. Gives false if it is impossible. */
function decodeElement(start: usize, sourceEnd: usize, to: usize, target: usize, targetEnd: usize): bool {
  const tag = usize(load<u8>(start));
  const kind = tag & 3;
  let length = (tag >> 2) + 1;
  let from = start + 1;
  if (kind === LITERAL) {
    if (length > 60) {
      from += length - 60;
      length = littleEndian(start + 1, length - 60) + 1;
    }
    if (from > sourceEnd || length > sourceEnd - from || length > targetEnd - to) return false;
    memory.copy(to, from, length);
    from += length;
  } else {
    const offsetBytes: usize = kind === 3 ? 4 : kind;
    let offset = littleEndian(from, offsetBytes);
    from += offsetBytes;
    if (kind === 1) {
      length = 4 + ((tag >> 2) & 7);
      offset |= (tag >> 5) << 8;
    }
    if (from > sourceEnd || offset === 0 || offset > to - target || length > targetEnd - to) return false;
    for (let i: usize = 0; i < length; i++) store<u8>(to + i, load<u8>(to - offset + i));
  }
  nextSource = from;
  nextTarget = to + length;
  return true;
}

/** Copies from a place so near that the copy repeats its own start. It writes up to 15 bytes too many. */
function repeat(to: usize, offset: usize, length: usize): void {
  const from = to - offset;
  const end = to + length;
  // Each round doubles the distance, until whole steps no longer overlap.
  let at = to;
  while (at < end && at - from < 16) {
    v128.store(at, v128.load(from));
    at += at - from;
  }
  if (at < end) copyInSteps(at, from, end - at);
}

/** Gives false unless the block is sound and has exactly `targetLength` bytes. */
export function unsnappy(source: usize, sourceLength: usize, target: usize, targetLength: usize): bool {
  const sourceEnd = source + sourceLength;
  const targetEnd = target + targetLength;
  const quickSourceEnd = sourceLength > REACH ? sourceEnd - REACH : 0;
  const quickTargetEnd = targetLength > REACH ? targetEnd - REACH : 0;
  let from = source;
  let to = target;
  // The block starts with its length, which the page's header has given already.
  while (from < sourceEnd && load<u8>(from) > 0x7f) from++;
  from++;
  while (from < sourceEnd) {
    // Literals and copies alternate at random, so this loop tells them apart without a branch.
    while (from < quickSourceEnd && to < quickTargetEnd) {
      const tag = u32(load<u8>(from));
      const kind = tag & 3;
      const described = load<u32>(tag << 2, TAGS);
      const length = usize(described & 0xff);
      const offset = usize((u32(load<u16>(from, 1)) & (described >> 16)) | (described & 0x700));
      // All ones for a literal, and otherwise 0.
      const isLiteral = usize(i32(kind - 1) >> 31);
      const origin = ((from + 1) & isLiteral) | ((to - offset) & ~isLiteral);
      if (offset > to - target) return false;
      if (length <= 32 && (offset | isLiteral) >= length) {
        const second = v128.load(origin, 16);
        v128.store(to, v128.load(origin));
        v128.store(to, second, 16);
      } else if (length === RARE || (offset | isLiteral) === 0) break;
      else if ((offset | isLiteral) >= 16) copyInSteps(to, origin, length);
      else repeat(to, offset, length);
      to += length;
      from = select<usize>(from + 1 + kind, from + 2 + (tag >> 2), kind);
    }
    if (!decodeElement(from, sourceEnd, to, target, targetEnd)) return false;
    from = nextSource;
    to = nextTarget;
  }
  return to === targetEnd;
}
