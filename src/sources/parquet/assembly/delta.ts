// Parquet's delta encodings.
import { copyInSteps } from './memory';

/** Where the next varint starts. */
let position: usize = 0;

function readVarint(end: usize): u64 {
  let value: u64 = 0;
  for (let shift: u64 = 0; position <= end; shift += 7) {
    const byte = u64(load<u8>(position++));
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) break;
  }
  return value;
}

function readZigzag(end: usize): u64 {
  const folded = readVarint(end);
  return (folded >> 1) ^ -(folded & 1);
}

/** Gives the last value. */
function addDeltas<T>(source: usize, width: u64, leastDelta: u64, before: u64, target: usize, count: u32): u64 {
  const mask = width === 64 ? u64.MAX_VALUE : (u64(1) << width) - 1;
  let value = before;
  let bit: u64 = 0;
  for (let i: u32 = 0; i < count; i++) {
    const at = source + usize(bit >> 3);
    let delta = load<u64>(at) >> (bit & 7);
    if (width > 56) delta |= (u64(load<u8>(at, 8)) << 1) << (63 - (bit & 7));
    value += leastDelta + (delta & mask);
    store<T>(target + i * sizeof<T>(), value as T);
    bit += width;
  }
  return value;
}

function decodeInto<T>(source: usize, end: usize, target: usize, count: u32): i32 {
  position = source;
  const blockLength = u32(readVarint(end));
  const miniblockCount = u32(readVarint(end));
  const storedCount = readVarint(end);
  let value = readZigzag(end);
  if (position > end || miniblockCount === 0 || blockLength < miniblockCount || storedCount < u64(count)) return -1;
  const miniblockLength = blockLength / miniblockCount;
  store<T>(target, value as T);
  let done: u32 = 1;
  while (done < count) {
    const leastDelta = readZigzag(end);
    const widths = position;
    if (position > end || usize(miniblockCount) > end - position) return -1;
    position += miniblockCount;
    for (let miniblock: u32 = 0; miniblock < miniblockCount && done < count; miniblock++) {
      const width = u64(load<u8>(widths + miniblock));
      const length = min(miniblockLength, count - done);
      if (width > 64 || (u64(length) * width + 7) >> 3 > u64(end - position)) return -1;
      value = addDeltas<T>(position, width, leastDelta, value, target + done * sizeof<T>(), length);
      // Some writers leave out the padding of the last miniblock.
      position += usize(min((u64(miniblockLength) * width) >> 3, u64(end - position)));
      done += length;
    }
  }
  return i32(position - source);
}

/** DELTA_BINARY_PACKED. Gives how many bytes the values took, or -1 if they are damaged. */
export function decodeDeltas(source: usize, sourceLength: usize, target: usize, targetWidth: u32, count: u32): i32 {
  const end = source + sourceLength;
  return targetWidth === 4 ? decodeInto<u32>(source, end, target, count) : decodeInto<u64>(source, end, target, count);
}

/** Makes the offsets of values that have these lengths, after those `prefixes` if any. Gives false for impossible ones. */
export function sumLengths(prefixes: usize, suffixes: usize, count: u32, offsets: usize): bool {
  let sum: u64 = 0;
  let length: u64 = 0;
  store<u32>(offsets, 0);
  for (let i: u32 = 0; i < count; i++) {
    const prefix = prefixes ? u64(load<u32>(prefixes + i * 4)) : 0;
    if (prefix > length) return false;
    length = prefix + load<u32>(suffixes + i * 4);
    sum += length;
    if (sum > u64(i32.MAX_VALUE)) return false;
    store<u32>(offsets + i * 4, u32(sum), 4);
  }
  return true;
}

/** DELTA_BYTE_ARRAY: each value is a prefix of the one before it, and then bytes of its own. False if those run out. */
export function joinPrefixes(
  source: usize,
  sourceLength: usize,
  prefixes: usize,
  offsets: usize,
  count: u32,
  target: usize,
): bool {
  let used: usize = 0;
  let previous = target;
  for (let i: u32 = 0; i < count; i++) {
    const to = target + load<u32>(offsets + i * 4);
    const prefix = usize(load<u32>(prefixes + i * 4));
    const suffix = target + load<u32>(offsets + i * 4, 4) - to - prefix;
    if (suffix > sourceLength - used) return false;
    copyInSteps(to, previous, prefix);
    copyInSteps(to + prefix, source + used, suffix);
    used += suffix;
    previous = to;
  }
  return true;
}
