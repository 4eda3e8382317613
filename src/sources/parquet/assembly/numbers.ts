// From stored numbers to the lanes of vectors. A function that gives false found a value that the target cannot hold.

const MAX_SAFE_INTEGER: i64 = 9007199254740991;
const JULIAN_DAY_OF_EPOCH: i64 = 2440588;
const MICROS_PER_DAY: i64 = 86400000000;

function fitsInt32(value: i64): bool {
  return value === i64(i32(value));
}

export function int64ToInt32(source: usize, count: u32, target: usize): bool {
  if (count > 0 && !fitsInt32(load<i64>(source))) return false;
  let excess = i32x4.splat(0);
  let i: u32 = 0;
  for (; i + 4 <= count; i += 4) {
    const first = v128.load(source + i * 8);
    const second = v128.load(source + i * 8, 16);
    const lows = i32x4.shuffle(first, second, 0, 2, 4, 6);
    excess = v128.or(excess, v128.xor(i32x4.shuffle(first, second, 1, 3, 5, 7), i32x4.shr_s(lows, 31)));
    v128.store(target + i * 4, lows);
  }
  for (; i < count; i++) {
    const value = load<i64>(source + i * 8);
    if (!fitsInt32(value)) return false;
    store<i32>(target + i * 4, i32(value));
  }
  return !v128.any_true(excess);
}

export function int64ToDoubles(source: usize, count: u32, target: usize): bool {
  for (let at: usize = 0; at < count * 8; at += 8) {
    const value = load<i64>(source + at);
    if (u64(value + MAX_SAFE_INTEGER) > u64(MAX_SAFE_INTEGER * 2)) return false;
    store<f64>(target + at, f64(value));
  }
  return true;
}

export function int64ToWide(source: usize, count: u32, isSigned: bool, target: usize): void {
  const signMask = i64x2.splat(isSigned ? -1 : 0);
  for (let i: u32 = 0; i < count; i += 2) {
    const pair = v128.load(source + i * 8);
    const signs = v128.and(i64x2.shr_s(pair, 63), signMask);
    v128.store(target + i * 16, i64x2.shuffle(pair, signs, 0, 2));
    v128.store(target + i * 16, i64x2.shuffle(pair, signs, 1, 3), 16);
  }
}

export function wideToInt64(source: usize, count: u32, target: usize): bool {
  for (let i: u32 = 0; i < count; i++) {
    const low = load<i64>(source + i * 16);
    if (load<i64>(source + i * 16, 8) !== low >> 63) return false;
    store<i64>(target + i * 8, low);
  }
  return true;
}

export function unsignedToInt64(source: usize, count: u32, target: usize): void {
  for (let i: u32 = 0; i < count; i++) store<u64>(target + i * 8, u64(load<u32>(source + i * 4)));
}

export function floatsToDoubles(source: usize, count: u32, target: usize): void {
  for (let i: u32 = 0; i < count; i++) store<f64>(target + i * 8, f64(load<f32>(source + i * 4)));
}

export function multiplyInt64(source: usize, count: u32, factor: i32, target: usize): bool {
  const limit = i64.MAX_VALUE / factor;
  for (let at: usize = 0; at < count * 8; at += 8) {
    const value = load<i64>(source + at);
    if (value > limit || value < -limit) return false;
    store<i64>(target + at, value * factor);
  }
  return true;
}

/** Rounds down. */
export function nanosToMicros(source: usize, count: u32, target: usize): void {
  for (let at: usize = 0; at < count * 8; at += 8) {
    const nanos = load<i64>(source + at);
    const micros = nanos / 1000;
    store<i64>(target + at, micros - i64(micros * 1000 > nanos));
  }
}

/** Nanoseconds of the day and a Julian day become microseconds. */
export function fromInt96(source: usize, count: u32, target: usize): void {
  for (let i: u32 = 0; i < count; i++) {
    const days = i64(load<i32>(source + i * 12, 8)) - JULIAN_DAY_OF_EPOCH;
    store<i64>(target + i * 8, days * MICROS_PER_DAY + load<i64>(source + i * 12) / 1000);
  }
}

/** Makes wide integers. The values lie between their `offsets`, or if those are 0 have `width` bytes each. */
export function fromBigEndian(source: usize, offsets: usize, width: u32, count: u32, target: usize): bool {
  const places = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  for (let i: u32 = 0; i < count; i++) {
    const start = offsets ? load<u32>(offsets + i * 4) : i * width;
    const length = offsets ? load<u32>(offsets + i * 4, 4) - start : width;
    if (length === 0 || length > 16) return false;
    // Places before the value's first byte are negative. They pick zeros, which the sign then fills.
    const reversed = i8x16.sub(i8x16.splat(i8(length - 1)), places);
    const sign = v128.and(i8x16.splat(load<i8>(source + start) >> 7), i8x16.shr_s(reversed, 7));
    v128.store(target + i * 16, v128.or(i8x16.swizzle(v128.load(source + start), reversed), sign));
  }
  return true;
}

/** Takes four streams that each have one byte of every value, and gives 16 words of four bytes. */
function interleave(streams: usize, count: u32, target: usize): void {
  const a = v128.load(streams);
  const b = v128.load(streams + count);
  const c = v128.load(streams + count * 2);
  const d = v128.load(streams + count * 3);
  const earlyLows = i8x16.shuffle(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  const lateLows = i8x16.shuffle(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
  const earlyHighs = i8x16.shuffle(c, d, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  const lateHighs = i8x16.shuffle(c, d, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
  v128.store(target, i16x8.shuffle(earlyLows, earlyHighs, 0, 8, 1, 9, 2, 10, 3, 11));
  v128.store(target, i16x8.shuffle(earlyLows, earlyHighs, 4, 12, 5, 13, 6, 14, 7, 15), 16);
  v128.store(target, i16x8.shuffle(lateLows, lateHighs, 0, 8, 1, 9, 2, 10, 3, 11), 32);
  v128.store(target, i16x8.shuffle(lateLows, lateHighs, 4, 12, 5, 13, 6, 14, 7, 15), 48);
}

const WORDS = memory.data(64, 16);

/** BYTE_STREAM_SPLIT. */
export function joinStreams(source: usize, count: u32, width: u32, target: usize): void {
  let row: u32 = 0;
  for (; width % 4 === 0 && row + 16 <= count; row += 16)
    for (let stream: u32 = 0; stream < width; stream += 4) {
      interleave(source + stream * count + row, count, WORDS);
      for (let i: u32 = 0; i < 16; i++) store<u32>(target + (row + i) * width + stream, load<u32>(WORDS + i * 4));
    }
  for (; row < count; row++)
    for (let stream: u32 = 0; stream < width; stream++)
      store<u8>(target + row * width + stream, load<u8>(source + stream * count + row));
}
