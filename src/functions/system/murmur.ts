// MurmurHash3, 32 bits.
const rotateLeft = (word: number, bits: number) => (word << bits) | (word >>> (32 - bits));

function mix(hash: number, word: number): number {
  const scrambled = Math.imul(rotateLeft(Math.imul(word, 0xcc9e2d51), 15), 0x1b873593);
  return (Math.imul(rotateLeft(hash ^ scrambled, 13), 5) + 0xe6546b64) | 0;
}

function finish(state: number, byteCount: number): number {
  let hash = state ^ byteCount;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

export const murmurWords = (words: readonly number[], seed: number) =>
  finish(words.reduce(mix, seed), words.length * 4);

/** Unlike the standard, Spark mixes in each byte after the last whole word as a word of its own. */
export function murmurBytes(bytes: DataView, start: number, end: number, seed: number): number {
  let hash = seed;
  let at = start;
  for (; at + 4 <= end; at += 4) hash = mix(hash, bytes.getInt32(at, true));
  for (; at < end; at++) hash = mix(hash, bytes.getInt8(at));
  return finish(hash, end - start);
}
