// Finds the distinct values of a column, and its least and greatest. Values lie between their `offsets`, or if those are 0
// have `width` bytes each.

const FACTOR: u64 = (u64(0x9e3779b9) << 32) | 0x7f4a7c15;

function startOf(offsets: usize, width: u32, row: u32): u32 {
  return offsets ? load<u32>(offsets + row * 4) : row * width;
}

/** The first eight bytes, or all if there are fewer. */
function wordAt(at: usize, length: u32): u64 {
  const word = load<u64>(at);
  return length >= 8 ? word : word & ((u64(1) << (length * 8)) - 1);
}

function hashOf(at: usize, length: u32): u32 {
  let hash = u64(length);
  for (let i: u32 = 0; i < length; i += 8) hash = rotl<u64>(hash ^ wordAt(at + i, length - i), 29) * FACTOR;
  return u32(((hash ^ (hash >> 32)) * FACTOR) >> 32);
}

/** In the order of unsigned bytes. */
function compareBytes(a: usize, aLength: u32, b: usize, bLength: u32): i32 {
  const length = min(aLength, bLength);
  for (let i: u32 = 0; i < length; i += 8) {
    const difference = wordAt(a + i, length - i) ^ wordAt(b + i, length - i);
    if (difference === 0) continue;
    const at = i + u32(ctz(difference) >> 3);
    return i32(load<u8>(a + at)) - i32(load<u8>(b + at));
  }
  return i32(aLength) - i32(bLength);
}

/** Values that were made to collide get no dictionary. */
const MAX_PROBES = 100;

/** Like `assignCodes`, for values that fit one word. */
function assignWordCodes<T>(
  values: usize,
  count: u32,
  slots: usize,
  slotMask: u32,
  maxCodes: u32,
  codes: usize,
  firstRows: usize,
): i32 {
  let codeCount: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const value = load<T>(values + row * sizeof<T>());
    let slot = u32(((u64(value) ^ (u64(value) >> 32)) * FACTOR) >> 48) & slotMask;
    let held = u32(load<u16>(slots + slot * 2));
    for (let probes = 0; held !== 0; probes++) {
      if (load<T>(values + load<u32>(firstRows + (held - 1) * 4) * sizeof<T>()) === value) break;
      if (probes === MAX_PROBES) return -1;
      slot = (slot + 1) & slotMask;
      held = u32(load<u16>(slots + slot * 2));
    }
    if (held === 0) {
      if (codeCount === maxCodes) return -1;
      store<u32>(firstRows + codeCount * 4, row);
      held = ++codeCount;
      store<u16>(slots + slot * 2, u16(held));
    }
    store<u16>(codes + row * 2, u16(held - 1));
  }
  return codeCount;
}

/**
 * Gives each value a 16-bit code, and lists the first row of each code. `slots` are `slotMask + 1` zeros of 16 bits. Gives
 * the number of codes, or -1 if there would be more than `maxCodes`.
 */
export function assignCodes(
  bytes: usize,
  offsets: usize,
  width: u32,
  count: u32,
  slots: usize,
  slotMask: u32,
  maxCodes: u32,
  codes: usize,
  firstRows: usize,
): i32 {
  if (width === 4) return assignWordCodes<u32>(bytes, count, slots, slotMask, maxCodes, codes, firstRows);
  if (width === 8) return assignWordCodes<u64>(bytes, count, slots, slotMask, maxCodes, codes, firstRows);
  let codeCount: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const start = startOf(offsets, width, row);
    const length = startOf(offsets, width, row + 1) - start;
    let slot = hashOf(bytes + start, length) & slotMask;
    let held = u32(load<u16>(slots + slot * 2));
    for (let probes = 0; held !== 0; probes++) {
      const other = load<u32>(firstRows + (held - 1) * 4);
      const otherStart = startOf(offsets, width, other);
      const otherLength = startOf(offsets, width, other + 1) - otherStart;
      if (compareBytes(bytes + start, length, bytes + otherStart, otherLength) === 0) break;
      if (probes === MAX_PROBES) return -1;
      slot = (slot + 1) & slotMask;
      held = u32(load<u16>(slots + slot * 2));
    }
    if (held === 0) {
      if (codeCount === maxCodes) return -1;
      store<u32>(firstRows + codeCount * 4, row);
      held = ++codeCount;
      store<u16>(slots + slot * 2, u16(held));
    }
    store<u16>(codes + row * 2, u16(held - 1));
  }
  return codeCount;
}

/** Writes the rows of the least and the greatest value. With `isSigned`, they are big-endian numbers of one width. */
export function findByteBounds(
  bytes: usize,
  offsets: usize,
  width: u32,
  count: u32,
  isSigned: bool,
  rows: usize,
): void {
  let least: u32 = 0;
  let greatest: u32 = 0;
  for (let row: u32 = 1; row < count; row++) {
    if (compareRows(bytes, offsets, width, isSigned, row, least) < 0) least = row;
    else if (compareRows(bytes, offsets, width, isSigned, row, greatest) > 0) greatest = row;
  }
  store<u32>(rows, least);
  store<u32>(rows, greatest, 4);
}

function compareRows(bytes: usize, offsets: usize, width: u32, isSigned: bool, a: u32, b: u32): i32 {
  const aStart = startOf(offsets, width, a);
  const bStart = startOf(offsets, width, b);
  const bySign = isSigned ? i32(load<i8>(bytes + aStart)) - i32(load<i8>(bytes + bStart)) : 0;
  if (bySign !== 0) return bySign;
  const aLength = startOf(offsets, width, a + 1) - aStart;
  return compareBytes(bytes + aStart, aLength, bytes + bStart, startOf(offsets, width, b + 1) - bStart);
}

function findBounds<T>(source: usize, count: u32, target: usize): void {
  let least = load<T>(source);
  let greatest = least;
  for (let i: u32 = 1; i < count; i++) {
    const value = load<T>(source + i * sizeof<T>());
    least = min<T>(least, value);
    greatest = max<T>(greatest, value);
  }
  store<T>(target, least);
  store<T>(target + sizeof<T>(), greatest);
}

/** Writes the least and the greatest number. A NaN spreads to both. */
export function findNumberBounds(source: usize, width: u32, isFloating: bool, count: u32, target: usize): void {
  if (isFloating && width === 4) findBounds<f32>(source, count, target);
  else if (isFloating) findBounds<f64>(source, count, target);
  else if (width === 4) findBounds<i32>(source, count, target);
  else findBounds<i64>(source, count, target);
}
