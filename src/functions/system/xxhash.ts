// XXH64. It computes on pairs of 32-bit words, since bigints would be twenty times slower.

/** An unsigned 64-bit number. Its methods change it, and wrap around. */
export class Word64 {
  high = 0;
  low = 0;

  static of(value: bigint): Word64 {
    return new Word64().set(Number(BigInt.asIntN(32, value >> 32n)), Number(BigInt.asIntN(32, value)));
  }

  toSigned(): bigint {
    return (BigInt(this.high) << 32n) | BigInt(this.low >>> 0);
  }

  set(high: number, low: number): this {
    this.high = high | 0;
    this.low = low | 0;
    return this;
  }

  copy(other: Word64): this {
    return this.set(other.high, other.low);
  }

  add(other: Word64): this {
    const low = (this.low >>> 0) + (other.low >>> 0);
    return this.set(this.high + other.high + Number(low >= 2 ** 32), low);
  }

  xor(other: Word64): this {
    return this.set(this.high ^ other.high, this.low ^ other.low);
  }

  multiply({ high, low }: Word64): this {
    const product = Math.imul(this.low, low);
    // The double is off by at most 2^11, which rounding removes.
    const carry = ((this.low >>> 0) * (low >>> 0) - (product >>> 0)) * 2 ** -32 + 0.5;
    return this.set((carry | 0) + Math.imul(this.high, low) + Math.imul(this.low, high), product);
  }

  /** Rotates left by 1 to 31 bits. */
  rotate(bits: number): this {
    const { high, low } = this;
    return this.set((high << bits) | (low >>> (32 - bits)), (low << bits) | (high >>> (32 - bits)));
  }
}

const PRIME_1 = Word64.of(0x9e3779b185ebca87n);
const PRIME_2 = Word64.of(0xc2b2ae3d27d4eb4fn);
const PRIME_3 = Word64.of(0x165667b19e3779f9n);
const PRIME_4 = Word64.of(0x85ebca77c2b2ae63n);
const PRIME_5 = Word64.of(0x27d4eb2f165667c5n);
const STRIPE_BYTES = 32;
const LANE_STARTS = [PRIME_1.toSigned() + PRIME_2.toSigned(), PRIME_2.toSigned(), 0n, -PRIME_1.toSigned()].map(
  Word64.of,
);
const LANE_ROTATIONS = [1, 7, 12, 18];

const lanes = LANE_STARTS.map(() => new Word64());
const term = new Word64();

const wordAt = (bytes: DataView, at: number) => bytes.getInt32(at, true);
const longAt = (bytes: DataView, at: number) => term.set(wordAt(bytes, at + 4), wordAt(bytes, at));
const scrambled = (word: Word64) => word.multiply(PRIME_2).rotate(31).multiply(PRIME_1);

function addStripes(hash: Word64, bytes: DataView, start: number, end: number): void {
  for (let i = 0; i < lanes.length; i++) {
    const lane = lanes[i].copy(hash).add(LANE_STARTS[i]);
    for (let at = start + i * 8; at < end; at += STRIPE_BYTES)
      lane.add(longAt(bytes, at).multiply(PRIME_2)).rotate(31).multiply(PRIME_1);
  }
  hash.set(0, 0);
  for (let i = 0; i < lanes.length; i++) hash.add(term.copy(lanes[i]).rotate(LANE_ROTATIONS[i]));
  for (const lane of lanes) hash.xor(scrambled(lane)).multiply(PRIME_1).add(PRIME_4);
}

const addLong = (hash: Word64, long: Word64) => hash.xor(scrambled(long)).rotate(27).multiply(PRIME_1).add(PRIME_4);
const addWord = (hash: Word64, word: number) =>
  hash.xor(term.set(0, word).multiply(PRIME_1)).rotate(23).multiply(PRIME_2).add(PRIME_3);

function finish(hash: Word64): Word64 {
  hash.set(hash.high, hash.low ^ (hash.high >>> 1)).multiply(PRIME_2);
  hash.set(hash.high ^ (hash.high >>> 29), hash.low ^ ((hash.low >>> 29) | (hash.high << 3))).multiply(PRIME_3);
  return hash.set(hash.high, hash.low ^ hash.high);
}

// Each of these takes the seed in `hash`, and leaves the result there.

export function xxhashBytes(hash: Word64, bytes: DataView, start: number, end: number): Word64 {
  let at = end - ((end - start) % STRIPE_BYTES);
  if (at > start) addStripes(hash, bytes, start, at);
  else hash.add(PRIME_5);
  hash.add(term.set(0, end - start));
  for (; at + 8 <= end; at += 8) addLong(hash, longAt(bytes, at));
  for (; at + 4 <= end; at += 4) addWord(hash, wordAt(bytes, at));
  for (; at < end; at++)
    hash
      .xor(term.set(0, bytes.getUint8(at)).multiply(PRIME_5))
      .rotate(11)
      .multiply(PRIME_1);
  return finish(hash);
}
