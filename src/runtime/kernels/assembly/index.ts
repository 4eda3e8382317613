// Filters on sixteen rows at a time. A mask has a bit for each row, and each `keep` clears those of the rows that fail.
// Addresses are those of arrays in the instance's memory. `count` is a multiple of 64.

const GROUP_ROWS = 16;
/** This many rows of a word are listed in one step, whether or not it has so many, since a loop's end is hard to predict. */
const SPARSE_ROWS = 4;

/** For each byte, the places of its set bits. */
const PLACES = memory.data(256 * 8, 16);

export function prepare(): void {
  for (let byte = 0; byte < 256; byte++) {
    let at = PLACES + byte * 8;
    for (let rest = byte; rest !== 0; rest &= rest - 1) store<u8>(at++, ctz(rest));
  }
}

function keepGroup(mask: usize, row: i32, passed: u32): void {
  const at = mask + (row >> 3);
  store<u16>(at, load<u16>(at) & passed);
}

/** Takes the outcomes for sixteen rows, in lanes of 32 bits. */
function bitsOf(first: v128, second: v128, third: v128, fourth: v128): u32 {
  return i8x16.bitmask(i8x16.narrow_i16x8_s(i16x8.narrow_i32x4_s(first, second), i16x8.narrow_i32x4_s(third, fourth)));
}

function within(values: v128, min: v128, span: v128): v128 {
  return i32x4.le_u(i32x4.sub(values, min), span);
}

export function keepInRange(values: usize, count: i32, min: i32, span: u32, mask: usize): void {
  const mins = i32x4.splat(min);
  const spans = i32x4.splat(span);
  for (let row = 0; row < count; row += GROUP_ROWS) {
    const at = values + (row << 2);
    const passed = bitsOf(
      within(v128.load(at), mins, spans),
      within(v128.load(at, 16), mins, spans),
      within(v128.load(at, 32), mins, spans),
      within(v128.load(at, 48), mins, spans),
    );
    keepGroup(mask, row, passed);
  }
}

function lessAt(left: usize, right: usize, at: usize): v128 {
  return i32x4.lt_s(v128.load(left + at), v128.load(right + at));
}

export function keepOrdered(lower: usize, upper: usize, count: i32, allowsEqual: bool, mask: usize): void {
  // One value is at most another unless the other is less.
  const left = allowsEqual ? upper : lower;
  const right = allowsEqual ? lower : upper;
  const flip: u32 = allowsEqual ? 0xffff : 0;
  for (let row = 0; row < count; row += GROUP_ROWS) {
    const at = usize(row << 2);
    const less = bitsOf(
      lessAt(left, right, at),
      lessAt(left, right, at + 16),
      lessAt(left, right, at + 32),
      lessAt(left, right, at + 48),
    );
    keepGroup(mask, row, less ^ flip);
  }
}

export function keepEqualBytes(bytes: usize, count: i32, wanted: i32, mask: usize): void {
  const wantedBytes = i8x16.splat(i8(wanted));
  for (let row = 0; row < count; row += GROUP_ROWS)
    keepGroup(mask, row, i8x16.bitmask(i8x16.eq(v128.load(bytes + row), wantedBytes)));
}

/** Sets the bits that are set in `added`. */
export function addRows(added: usize, count: i32, mask: usize): void {
  for (let at = 0; at < count >> 3; at += 8) store<u64>(mask + at, load<u64>(mask + at) | load<u64>(added + at));
}

/** Writes the first four rows of a word, and gives the word without them. */
function listFour(word: u64, start: i32, at: usize): u64 {
  const second = word & (word - 1);
  const third = second & (second - 1);
  const fourth = third & (third - 1);
  store<i32>(at, start + i32(ctz(word)));
  store<i32>(at, start + i32(ctz(second)), 4);
  store<i32>(at, start + i32(ctz(third)), 8);
  store<i32>(at, start + i32(ctz(fourth)), 12);
  return fourth & (fourth - 1);
}

/** `bits` has a bit for each of the 256 values of a byte. */
export function keepBytesIn(bytes: usize, count: i32, bits: usize, mask: usize): void {
  const lowHalf = v128.load(bits);
  const highHalf = v128.load(bits, 16);
  const powers = i8x16(1, 2, 4, 8, 16, 32, 64, -128, 0, 0, 0, 0, 0, 0, 0, 0);
  for (let row = 0; row < count; row += GROUP_ROWS) {
    const values = v128.load(bytes + row);
    const places = i8x16.shr_u(values, 3);
    // A swizzle gives 0 for a place that lies outside its half.
    const found = v128.or(i8x16.swizzle(lowHalf, places), i8x16.swizzle(highHalf, i8x16.sub(places, i8x16.splat(16))));
    const wanted = i8x16.swizzle(powers, v128.and(values, i8x16.splat(7)));
    keepGroup(mask, row, i8x16.bitmask(i8x16.eq(v128.and(found, wanted), wanted)));
  }
}

/** Writes the rows whose bit is set, counted from `first`, and gives how many there are. It may write eight more. */
export function listRows(mask: usize, count: i32, first: i32, target: usize): i32 {
  let at = target;
  for (let row = 0; row < count; row += 64) {
    let word = load<u64>(mask + (row >> 3));
    if (word === 0) continue;
    const rowCount = i32(popcnt(word));
    if (rowCount <= SPARSE_ROWS * 3) {
      let rest = listFour(word, first + row, at);
      for (let to = at + SPARSE_ROWS * 4; rest !== 0; to += SPARSE_ROWS * 4) rest = listFour(rest, first + row, to);
      at += rowCount << 2;
      continue;
    }
    for (let i = 0; i < 64; i += 8, word >>= 8) {
      const byte = u32(word) & 0xff;
      const places = v128.load8x8_u(PLACES + (byte << 3));
      const start = i32x4.splat(first + row + i);
      v128.store(at, i32x4.add(start, i32x4.extend_low_i16x8_u(places)));
      v128.store(at, i32x4.add(start, i32x4.extend_high_i16x8_u(places)), 16);
      at += popcnt(byte) << 2;
    }
  }
  return i32((at - target) >> 2);
}

export function countRows(mask: usize, count: i32): i32 {
  let rowCount = 0;
  for (let row = 0; row < count; row += 64) rowCount += i32(popcnt(load<u64>(mask + (row >> 3))));
  return rowCount;
}
