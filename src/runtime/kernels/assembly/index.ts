// Filters on sixteen rows at a time. A mask has a bit for each row, and each `keep` clears those of the rows that fail.
// Addresses are those of arrays in the instance's memory. `count` is a multiple of 64.

const GROUP_ROWS = 16;
/** With fewer rows left of 64, it is cheaper to visit them one by one. */
const MIN_DENSE_ROWS = 6;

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

function within(values: v128, min: v128, span: v128): v128 {
  return i32x4.le_u(i32x4.sub(values, min), span);
}

export function keepInRange(values: usize, count: i32, min: i32, span: u32, mask: usize): void {
  const mins = i32x4.splat(min);
  const spans = i32x4.splat(span);
  for (let row = 0; row < count; row += GROUP_ROWS) {
    const at = values + (row << 2);
    const low = i16x8.narrow_i32x4_s(within(v128.load(at), mins, spans), within(v128.load(at, 16), mins, spans));
    const high = i16x8.narrow_i32x4_s(within(v128.load(at, 32), mins, spans), within(v128.load(at, 48), mins, spans));
    keepGroup(mask, row, i8x16.bitmask(i8x16.narrow_i16x8_s(low, high)));
  }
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
    if (popcnt(word) < u64(MIN_DENSE_ROWS)) {
      for (; word !== 0; word &= word - 1, at += 4) store<i32>(at, first + row + i32(ctz(word)));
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
