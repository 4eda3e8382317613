// Every array has spare bytes after its end, so loops may read and write whole SIMD words there.

/** Copies forwards in steps of 16 bytes, and so up to 16 bytes too many. */
export function copyInSteps(to: usize, from: usize, length: usize): void {
  let at: usize = 0;
  do {
    v128.store(to + at, v128.load(from + at));
    at += 16;
  } while (at < length);
}
