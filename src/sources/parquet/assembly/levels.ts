// Loops over definition and repetition levels, which take one byte for each entry.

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

/** For those of the `entries` that have a value, lists its place among the values. `ranks` has room for each level. */
export function pickPresent(
  definitions: usize,
  count: u32,
  definedAt: u32,
  entries: usize,
  entryCount: u32,
  ranks: usize,
  target: usize,
): u32 {
  let rank: u32 = 0;
  for (let i: u32 = 0; i < count; i++) {
    store<u32>(ranks + i * 4, rank);
    rank += u32(u32(load<u8>(definitions + i)) === definedAt);
  }
  let picked: u32 = 0;
  for (let i: u32 = 0; i < entryCount; i++) {
    const entry = load<u32>(entries + i * 4);
    store<u32>(target + picked * 4, load<u32>(ranks + entry * 4));
    picked += u32(u32(load<u8>(definitions + entry)) === definedAt);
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
