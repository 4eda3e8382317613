// The writer's loops.
import { copyInSteps } from './memory';

export function int32ToInt64(source: usize, count: u32, target: usize): void {
  for (let i: u32 = 0; i < count; i++) store<i64>(target + i * 8, i64(load<i32>(source + i * 4)));
}

export function doublesToInt64(source: usize, count: u32, target: usize): void {
  for (let at: usize = 0; at < count * 8; at += 8) store<i64>(target + at, i64(load<f64>(source + at)));
}

/** PLAIN has a length before each value. */
export function encodePlainTexts(bytes: usize, offsets: usize, count: u32, target: usize): void {
  let to = target;
  for (let i: u32 = 0; i < count; i++) {
    const start = load<u32>(offsets + i * 4);
    const length = load<u32>(offsets + i * 4, 4) - start;
    store<u32>(to, length);
    copyInSteps(to + 4, bytes + start, length);
    to += 4 + length;
  }
}

/** `width` is at most 16. It writes whole groups of eight, and gives the address after them. */
function packGroups<T>(source: usize, count: u32, width: u32, target: usize): usize {
  let to = target;
  for (let group: u32 = 0; group < count; group += 8) {
    const at = source + group * sizeof<T>();
    let first: u64 = 0;
    let second: u64 = 0;
    for (let i: u32 = 0; i < 4; i++) {
      first |= (group + i < count ? u64(load<T>(at + i * sizeof<T>())) : 0) << (i * width);
      second |= (group + i + 4 < count ? u64(load<T>(at + (i + 4) * sizeof<T>())) : 0) << (i * width);
    }
    const halfBits = u64(width * 4);
    store<u64>(to, first | ((second << 1) << (halfBits - 1)));
    store<u64>(to, second >> (64 - halfBits), 8);
    to += width;
  }
  return to;
}

export function packBits(source: usize, count: u32, target: usize): void {
  packGroups<u8>(source, count, 1, target);
}

export function writeVarint(value: u64, target: usize): usize {
  let to = target;
  let rest = value;
  for (; rest > 0x7f; rest >>= 7) store<u8>(to++, u8(rest | 0x80));
  store<u8>(to, u8(rest));
  return to + 1;
}

/** A shorter run would save little, and would slow its reader down. */
const MIN_RUN: u32 = 64;

function runLengthAt<T>(source: usize, start: u32, count: u32): u32 {
  const value = load<T>(source + start * sizeof<T>());
  // Most places start no run, which one look ahead shows.
  if (start + MIN_RUN <= count && load<T>(source + (start + MIN_RUN - 1) * sizeof<T>()) !== value) return 1;
  let end = start + 1;
  while (end < count && load<T>(source + end * sizeof<T>()) === value) end++;
  return end - start;
}

function encodeRuns<T>(source: usize, count: u32, width: u32, target: usize): u32 {
  let to = target;
  let done: u32 = 0;
  while (done < count) {
    // Packed values come in groups of eight, so a run can start only after a whole group.
    let start = done;
    let runLength: u32 = 0;
    for (; start < count; start += 8) {
      runLength = runLengthAt<T>(source, start, count);
      if (runLength >= MIN_RUN || runLength === count) break;
    }
    if (start > done) {
      to = writeVarint(((start - done) >> 2) | 1, to);
      to = packGroups<T>(source + done * sizeof<T>(), min(start, count) - done, width, to);
    }
    if (start >= count) break;
    to = writeVarint(runLength << 1, to);
    store<T>(to, load<T>(source + start * sizeof<T>()));
    to += (width + 7) >> 3;
    done = start + runLength;
  }
  return u32(to - target);
}

/** Gives how many bytes it wrote. */
export function encodeHybrid(source: usize, sourceWidth: u32, count: u32, width: u32, target: usize): u32 {
  return sourceWidth === 1
    ? encodeRuns<u8>(source, count, width, target)
    : encodeRuns<u16>(source, count, width, target);
}

/** Lists the distinct codes in ascending order. `seen` has a zero for each entry. */
export function listUsedCodes(codes: usize, count: u32, seen: usize, entryCount: u32, target: usize): u32 {
  for (let i: u32 = 0; i < count; i++) store<u8>(seen + load<u16>(codes + i * 2), 1);
  let used: u32 = 0;
  for (let code: u32 = 0; code < entryCount; code++) {
    store<u32>(target + used * 4, code);
    used += load<u8>(seen + code);
  }
  return used;
}
