// Parquet's hybrid of runs and packed bits, which holds levels and dictionary codes.

/** The widest value that a 32-bit lane holds at any offset within its first byte. */
const MAX_LANE_BITS: u32 = 25;

function unpackOneByOne(source: usize, width: u32, target: usize, count: u32): void {
  const mask = u32((u64(1) << width) - 1);
  for (let i: u32 = 0; i < count; i++) {
    const bit = u64(i) * width;
    store<u32>(target + i * 4, u32(load<u64>(source + usize(bit >> 3)) >> (bit & 7)) & mask);
  }
}

/** For four values that start at these bits: the places of the four bytes that hold each. */
function bytePlaces(bits: v128): v128 {
  return i32x4.add(i32x4.mul(i32x4.shr_u(bits, 3), i32x4.splat(0x01010101)), i32x4.splat(0x03020100));
}

/** SIMD has no shift that differs by lane, so these factors move each of four values to bit 7. */
function aligningFactors(bits: v128): v128 {
  const powers = i8x16(-128, 64, 32, 16, 8, 4, 2, 1, 0, 0, 0, 0, 0, 0, 0, 0);
  return i8x16.swizzle(powers, v128.or(v128.and(bits, i32x4.splat(7)), i32x4.splat(0x08080800)));
}

/** Eight values take `width` whole bytes. It writes whole groups of eight. */
function unpack<T>(source: usize, width: u32, target: usize, count: u32): void {
  if (width > MAX_LANE_BITS) {
    unpackOneByOne(source, width, target, count);
    return;
  }
  const firstBits = i32x4.mul(i32x4(0, 1, 2, 3), i32x4.splat(width));
  const secondBits = i32x4.add(firstBits, i32x4.splat((width * 4) & 7));
  const firstPlaces = bytePlaces(firstBits);
  const secondPlaces = bytePlaces(secondBits);
  const firstFactors = aligningFactors(firstBits);
  const secondFactors = aligningFactors(secondBits);
  const mask = i32x4.splat((1 << width) - 1);
  const end = target + count * sizeof<T>();
  let from = source;
  for (let to = target; to < end; to += 8 * sizeof<T>()) {
    const firstWords = i8x16.swizzle(v128.load(from), firstPlaces);
    const secondWords = i8x16.swizzle(v128.load(from + (width >> 1)), secondPlaces);
    const first = v128.and(i32x4.shr_u(i32x4.mul(firstWords, firstFactors), 7), mask);
    const second = v128.and(i32x4.shr_u(i32x4.mul(secondWords, secondFactors), 7), mask);
    const halves = i16x8.narrow_i32x4_u(first, second);
    if (sizeof<T>() === 4) {
      v128.store(to, first);
      v128.store(to, second, 16);
    } else if (sizeof<T>() === 2) v128.store(to, halves);
    else v128.store64_lane(to, i8x16.narrow_i16x8_u(halves, halves), 0);
    from += width;
  }
}

export function unpackBits(source: usize, target: usize, count: u32): void {
  unpack<u8>(source, 1, target, count);
}

function largestOf<T>(values: usize, count: u32): u32 {
  const end = values + count * sizeof<T>();
  // Zeros cover what the last group left after the end.
  v128.store(end, i32x4.splat(0));
  let lanes = i32x4.splat(0);
  for (let at = values; at < end; at += 16) lanes = v128.max<T>(lanes, v128.load(at));
  v128.store(end, lanes);
  let largest: u32 = 0;
  for (let at = end; at < end + 16; at += sizeof<T>()) largest = max(largest, u32(load<T>(at)));
  return largest;
}

function decodeInto<T>(source: usize, sourceEnd: usize, width: u32, target: usize, count: u32): f64 {
  let from = source;
  let done: u32 = 0;
  while (done < count) {
    let header: u32 = 0;
    for (let shift: u32 = 0; ; shift += 7) {
      if (from >= sourceEnd) return -1;
      const byte = u32(load<u8>(from++));
      header |= (byte & 0x7f) << shift;
      if (byte < 0x80) break;
    }
    const to = target + done * sizeof<T>();
    const isPacked = (header & 1) === 1;
    const length = u32(min(u64(count - done), u64(header >> 1) * (isPacked ? 8 : 1)));
    const byteCount = ((isPacked ? u64(length) * width : u64(width)) + 7) >> 3;
    if (byteCount > u64(sourceEnd - from)) return -1;
    if (isPacked) unpack<T>(from, width, to, length);
    else {
      const value = u32(load<u64>(from) & ((u64(1) << (byteCount * 8)) - 1));
      const repeated = v128.splat<T>(value as T);
      for (let at = to; at < to + length * sizeof<T>(); at += 16) v128.store(at, repeated);
    }
    from += usize(byteCount);
    done += length;
  }
  return f64(largestOf<T>(target, count));
}

/** The target's elements must have at least `width` bits. Gives the largest value, or -1 if the source ends early. */
export function decodeHybrid(
  source: usize,
  sourceLength: usize,
  width: u32,
  target: usize,
  targetWidth: u32,
  count: u32,
): f64 {
  const sourceEnd = source + sourceLength;
  if (targetWidth === 1) return decodeInto<u8>(source, sourceEnd, width, target, count);
  if (targetWidth === 2) return decodeInto<u16>(source, sourceEnd, width, target, count);
  return decodeInto<u32>(source, sourceEnd, width, target, count);
}
