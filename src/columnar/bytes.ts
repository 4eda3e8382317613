// Comparing ranges of bytes where they lie.

/** Compares the bytes of `a` from `start` up to `end` with those of `b` that lie `shift` further on, four at a time. */
export function equalWords(a: DataView, start: number, end: number, b: DataView, shift: number): boolean {
  let difference = 0;
  if (end - start < 4) {
    for (let at = start; at < end; at++) difference |= a.getUint8(at) ^ b.getUint8(at + shift);
    return difference === 0;
  }
  const last = (end - 4) | 0;
  for (let at = start; at < last; at = (at + 4) | 0)
    difference |= a.getInt32(at, true) ^ b.getInt32((at + shift) | 0, true);
  return (difference | (a.getInt32(last, true) ^ b.getInt32((last + shift) | 0, true))) === 0;
}

export function compareBytes(
  a: Uint8Array,
  aStart: number,
  aEnd: number,
  b: Uint8Array,
  bStart: number,
  bEnd: number,
): number {
  for (let i = aStart, j = bStart; i < aEnd && j < bEnd; i++, j++) if (a[i] !== b[j]) return a[i] - b[j];
  return aEnd - aStart - (bEnd - bStart);
}
