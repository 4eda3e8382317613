// Loops over definition and repetition levels, which take one byte for each entry.
import { isRun, RUN_LENGTH } from './rows';

export function countEqual(levels: usize, count: u32, level: u32): u32 {
  const wanted = i8x16.splat(i8(level));
  let found: u32 = 0;
  let i: u32 = 0;
  while (i + 16 <= count) {
    // A lane of bytes can count this many rounds.
    const end = min(count, i + 255 * 16);
    let counts = i8x16.splat(0);
    for (; i + 16 <= end; i += 16) counts = i8x16.sub(counts, i8x16.eq(v128.load(levels + i), wanted));
    const sums = i32x4.extadd_pairwise_i16x8_u(i16x8.extadd_pairwise_i8x16_u(counts));
    found += i32x4.extract_lane(sums, 0) + i32x4.extract_lane(sums, 1);
    found += i32x4.extract_lane(sums, 2) + i32x4.extract_lane(sums, 3);
  }
  for (; i < count; i++) found += u32(u32(load<u8>(levels + i)) === level);
  return found;
}

const EACH_BYTE: u64 = (u64(0x01010101) << 32) | 0x01010101;

/** Like `countEqual`, but without a loop where the levels fit one word. */
function countBetween(levels: usize, count: u32, level: u32): u32 {
  if (count >= 8) return countEqual(levels, count, level);
  const differences = (load<u64>(levels) ^ (EACH_BYTE * level)) & ((u64(1) << (count * 8)) - 1);
  const lowBits = EACH_BYTE * 0x7f;
  const differing = ((((differences & lowBits) + lowBits) | differences) >> 7) & EACH_BYTE;
  return count - u32((differing * EACH_BYTE) >> 56);
}

/** The entry that starts a row after `skippedRows` others have started, or `count`. */
export function findRow(repetitions: usize, count: u32, skippedRows: u32): u32 {
  let left = skippedRows;
  let i: u32 = 0;
  // No more rows than entries can start, so whole stretches are counted at once.
  while (left > 16 && i < count) {
    const length = min(left, count - i);
    left -= countEqual(repetitions + i, length, 0);
    i += length;
  }
  for (; i < count; i++) if (load<u8>(repetitions + i) === 0 && left-- === 0) break;
  return i;
}

/** Lists the entries of the rows that have a flag. The first row that starts here has the flag at `flags`. */
export function pickEntries(repetitions: usize, count: u32, flags: usize, target: usize): u32 {
  let flag = flags - 1;
  let picked: u32 = 0;
  for (let i: u32 = 0; i < count; i++) {
    flag += usize(load<u8>(repetitions + i) === 0);
    store<u32>(target + picked * 4, i);
    picked += load<u8>(flag);
  }
  return picked;
}

/** For those of the `entries` that have a value, lists its place among the values. It may write up to three too many. */
export function pickPresent(definitions: usize, definedAt: u32, entries: usize, entryCount: u32, target: usize): u32 {
  let picked: u32 = 0;
  // There are `rank` values before the entry `seen`.
  let seen: u32 = 0;
  let rank: u32 = 0;
  for (let i: u32 = 0; i < entryCount; i += RUN_LENGTH) {
    const length = min(RUN_LENGTH, entryCount - i);
    const here = entries + i * 4;
    if (isRun(here, length)) {
      const first = load<u32>(here);
      rank += countEqual(definitions + seen, first - seen, definedAt);
      const present = countEqual(definitions + first, length, definedAt);
      for (let j: u32 = 0; j < present; j += 4)
        v128.store(target + (picked + j) * 4, i32x4.add(i32x4(0, 1, 2, 3), i32x4.splat(rank + j)));
      picked += present;
      rank += present;
      seen = first + length;
      continue;
    }
    for (let at = here; at < here + length * 4; at += 4) {
      const entry = load<u32>(at);
      rank += countBetween(definitions + seen, entry - seen, definedAt);
      store<u32>(target + picked * 4, rank);
      picked += u32(u32(load<u8>(definitions + entry)) === definedAt);
      seen = entry;
    }
  }
  return picked;
}

/**
 * Writes a NULL flag for each value of a shape, and gives their number. An entry starts such a value if it repeats no
 * list that is deeper than `depth`, and is defined as far as `existsAt`. `repetitions` may be 0.
 */
export function markNulls(
  definitions: usize,
  repetitions: usize,
  count: u32,
  depth: u32,
  existsAt: u32,
  definedAt: u32,
  nulls: usize,
): u32 {
  if (repetitions === 0) {
    const present = i8x16.splat(i8(definedAt));
    for (let i: u32 = 0; i < count; i += 16)
      v128.store(nulls + i, i8x16.neg(i8x16.lt_u(v128.load(definitions + i), present)));
    return count;
  }
  let length: u32 = 0;
  for (let i: u32 = 0; i < count; i++) {
    const definition = u32(load<u8>(definitions + i));
    store<u8>(nulls + length, u8(definition < definedAt));
    length += u32(u32(load<u8>(repetitions + i)) <= depth) & u32(definition >= existsAt);
  }
  return length;
}

/** Like `markNulls` for a list, but writes where the elements of each value start, and where the last ones end. */
export function listOffsets(
  definitions: usize,
  repetitions: usize,
  count: u32,
  depth: u32,
  existsAt: u32,
  definedAt: u32,
  offsets: usize,
): u32 {
  let length: u32 = 0;
  let elementCount: u32 = 0;
  for (let i: u32 = 0; i < count; i++) {
    const definition = u32(load<u8>(definitions + i));
    const repetition = u32(load<u8>(repetitions + i));
    store<u32>(offsets + length * 4, elementCount);
    length += u32(repetition <= depth) & u32(definition >= existsAt);
    elementCount += u32(repetition <= depth + 1) & u32(definition > definedAt);
  }
  store<u32>(offsets + length * 4, elementCount);
  return length;
}
