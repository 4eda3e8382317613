// Loops over text: bytes end to end, with 32-bit offsets.

/** Copies forwards, and up to 32 bytes too many. Longer steps than those of `copyInSteps` make fewer branches fail. */
function copyText(to: usize, from: usize, length: usize): void {
  let at: usize = 0;
  do {
    const second = v128.load(from + at, 16);
    v128.store(to + at, v128.load(from + at));
    v128.store(to + at, second, 16);
    at += 32;
  } while (at < length);
}

/** PLAIN has a length before each value. This moves the values together in place, and gives false if they end early. */
export function packPlainTexts(page: usize, pageLength: usize, count: u32, offsets: usize): bool {
  const end = page + pageLength;
  let from = page;
  let to = page;
  store<u32>(offsets, 0);
  for (let i: u32 = 0; i < count; i++) {
    const length = usize(load<u32>(from));
    from += 4;
    if (from > end || length > end - from) return false;
    // At first the gap is too narrow for copying too much.
    if (i < 8) memory.copy(to, from, length);
    else copyText(to, from, length);
    from += length;
    to += length;
    store<u32>(offsets + i * 4, u32(to - page), 4);
  }
  return true;
}

/** Writes the offsets that the picked rows have when they lie end to end. */
export function gatherLengths(offsets: usize, rows: usize, count: u32, target: usize): void {
  let sum: u32 = 0;
  store<u32>(target, 0);
  for (let i: u32 = 0; i < count; i++) {
    const at = offsets + load<u32>(rows + i * 4) * 4;
    sum += load<u32>(at, 4) - load<u32>(at);
    store<u32>(target + i * 4, sum, 4);
  }
}

export function gatherTexts(bytes: usize, offsets: usize, rows: usize, count: u32, target: usize): void {
  let to = target;
  for (let i: u32 = 0; i < count; i++) {
    const at = offsets + load<u32>(rows + i * 4) * 4;
    const length = load<u32>(at, 4) - load<u32>(at);
    copyText(to, bytes + load<u32>(at), length);
    to += length;
  }
}

/** Gives each NULL row an empty text. */
export function spreadOffsets(offsets: usize, nulls: usize, count: u32, target: usize): void {
  let from = offsets;
  store<u32>(target, load<u32>(from));
  for (let i: u32 = 0; i < count; i++) {
    from += (1 - usize(load<u8>(nulls + i))) * 4;
    store<u32>(target + i * 4, load<u32>(from), 4);
  }
}

const DASH: u8 = 45;
const POINT: u8 = 46;
const ZERO: u32 = 48;
const COLON: u8 = 58;

/** Makes 36 characters of each 16 bytes. */
export function formatUuids(source: usize, count: u32, offsets: usize, target: usize): void {
  const digits = i8x16(48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 97, 98, 99, 100, 101, 102);
  for (let i: u32 = 0; i < count; i++) {
    const bytes = v128.load(source + i * 16);
    const highs = i8x16.swizzle(digits, i8x16.shr_u(bytes, 4));
    const lows = i8x16.swizzle(digits, v128.and(bytes, i8x16.splat(15)));
    const first = i8x16.shuffle(highs, lows, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const second = i8x16.shuffle(highs, lows, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    const to = target + i * 36;
    v128.store64_lane(to, first, 0);
    v128.store32_lane(to + 9, first, 2);
    v128.store32_lane(to + 14, first, 3);
    v128.store(to + 20, second);
    v128.store32_lane(to + 19, second, 0);
    for (let at: usize = 8; at <= 23; at += 5) store<u8>(to + at, DASH);
    store<u32>(offsets + i * 4, i * 36);
  }
  store<u32>(offsets + count * 4, count * 36);
}

function storeTwoDigits(to: usize, value: u32): void {
  store<u16>(to, u16((ZERO + value / 10) | ((ZERO + (value % 10)) << 8)));
}

/** Makes up to 15 characters, like 01:02:03.5, of each count of microseconds. False if one is not within a day. */
export function formatTimes(source: usize, count: u32, offsets: usize, target: usize): bool {
  let to = target;
  store<u32>(offsets, 0);
  for (let i: u32 = 0; i < count; i++) {
    const micros = load<u64>(source + i * 8);
    if (micros >= 86400000000) return false;
    const seconds = u32(micros / 1000000);
    const fraction = u32(micros - u64(seconds) * 1000000);
    storeTwoDigits(to, seconds / 3600);
    store<u8>(to, COLON, 2);
    storeTwoDigits(to + 3, (seconds / 60) % 60);
    store<u8>(to, COLON, 5);
    storeTwoDigits(to + 6, seconds % 60);
    store<u8>(to, POINT, 8);
    storeTwoDigits(to + 9, fraction / 10000);
    storeTwoDigits(to + 11, (fraction / 100) % 100);
    storeTwoDigits(to + 13, fraction % 100);
    to += fraction === 0 ? 8 : 15;
    while (fraction !== 0 && u32(load<u8>(to - 1)) === ZERO) to--;
    store<u32>(offsets + i * 4, u32(to - target), 4);
  }
  return true;
}
