// Writing DELTA_BINARY_PACKED: blocks of differences, each less the block's least, in miniblocks of one bit width.
import { writeVarint } from './encode';

const MINIBLOCK_LENGTH: u32 = 256;
const MINIBLOCK_COUNT: u32 = 4;
const BLOCK_LENGTH = MINIBLOCK_LENGTH * MINIBLOCK_COUNT;

function writeZigzag(value: i64, target: usize): usize {
  return writeVarint(u64((value << 1) ^ (value >> 63)), target);
}

/** Differences wrap around at the width of the values, as the reader's sums do. */
function deltaAt<T>(source: usize, i: u32): T {
  return (load<T>(source + i * sizeof<T>()) - load<T>(source + (i - 1) * sizeof<T>())) as T;
}

function excessAt<T>(source: usize, i: u32, leastDelta: T): u64 {
  const excess = deltaAt<T>(source, i) - leastDelta;
  return sizeof<T>() === 4 ? u64(u32(excess)) : u64(excess);
}

/** Gives the bit width. It writes a whole miniblock, and up to eight bytes more. */
function packMiniblock<T>(source: usize, start: u32, end: u32, leastDelta: T, target: usize): u32 {
  let allBits: u64 = 0;
  for (let i = start; i < end; i++) allBits |= excessAt<T>(source, i, leastDelta);
  const width = 64 - clz(allBits);
  memory.fill(target, 0, usize((MINIBLOCK_LENGTH / 8) * width));
  let to = target;
  let word: u64 = 0;
  let usedBits: u64 = 0;
  for (let i = start; i < end; i++) {
    const excess = excessAt<T>(source, i, leastDelta);
    word |= excess << usedBits;
    usedBits += width;
    if (usedBits < 64) continue;
    store<u64>(to, word);
    to += 8;
    usedBits -= 64;
    word = usedBits === 0 ? 0 : excess >> (width - usedBits);
  }
  store<u64>(to, word);
  return u32(width);
}

function encodeBlock<T>(source: usize, start: u32, end: u32, target: usize): usize {
  let leastDelta = deltaAt<T>(source, start);
  for (let i = start + 1; i < end; i++) leastDelta = min<T>(leastDelta, deltaAt<T>(source, i));
  let widths = writeZigzag(i64(leastDelta), target);
  memory.fill(widths, 0, MINIBLOCK_COUNT);
  let to = widths + MINIBLOCK_COUNT;
  for (let first = start; first < end; first += MINIBLOCK_LENGTH) {
    const width = packMiniblock<T>(source, first, min(end, first + MINIBLOCK_LENGTH), leastDelta, to);
    store<u8>(widths++, width);
    to += (MINIBLOCK_LENGTH / 8) * width;
  }
  return to;
}

function encodeAll<T>(source: usize, count: u32, target: usize): u32 {
  let to = writeVarint(BLOCK_LENGTH, target);
  to = writeVarint(MINIBLOCK_COUNT, to);
  to = writeVarint(count, to);
  to = writeZigzag(i64(load<T>(source)), to);
  for (let start: u32 = 1; start < count; start += BLOCK_LENGTH)
    to = encodeBlock<T>(source, start, min(count, start + BLOCK_LENGTH), to);
  return u32(to - target);
}

/** Takes one or more integers of four or eight bytes, and gives how many bytes it wrote. */
export function encodeDeltas(source: usize, sourceWidth: u32, count: u32, target: usize): u32 {
  return sourceWidth === 4 ? encodeAll<i32>(source, count, target) : encodeAll<i64>(source, count, target);
}

export function listLengths(offsets: usize, count: u32, target: usize): void {
  for (let at: usize = 0; at < count * 4; at += 4)
    store<u32>(target + at, load<u32>(offsets + at, 4) - load<u32>(offsets + at));
}
