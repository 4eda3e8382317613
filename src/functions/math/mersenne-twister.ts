// MT19937 as Commons Math seeds it. Spark draws `uuid` and `shuffle` from it.
const SIZE = 624;
const MIDDLE = 397;

export class MersenneTwister {
  readonly #state = new Int32Array(SIZE);
  #at = 0;

  constructor(seed: bigint) {
    const state = this.#state;
    const key = [seed >> 32n, seed].map((word) => Number(BigInt.asIntN(32, word)));
    const spread = (i: number, factor: number) => Math.imul(state[i - 1] ^ (state[i - 1] >>> 30), factor);
    state[0] = 19650218;
    for (let i = 1; i < SIZE; i++) state[i] = spread(i, 1812433253) + i;
    for (let step = 0; step < 2 * SIZE - 1; step++) {
      const i = (step % (SIZE - 1)) + 1;
      state[i] =
        step < SIZE
          ? (state[i] ^ spread(i, 1664525)) + key[step % 2] + (step % 2)
          : (state[i] ^ spread(i, 1566083941)) - i;
      if (i === SIZE - 1) state[0] = state[i];
    }
    state[0] = 1 << 31;
  }

  /** 32 bits, unsigned. */
  next(): number {
    const state = this.#state;
    const at = this.#at;
    this.#at = (at + 1) % SIZE;
    const joined = (state[at] & (1 << 31)) | (state[this.#at] & 0x7fffffff);
    state[at] = state[(at + MIDDLE) % SIZE] ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0);
    let bits = state[at] ^ (state[at] >>> 11);
    bits ^= (bits << 7) & 0x9d2c5680;
    bits ^= (bits << 15) & 0xefc60000;
    return (bits ^ (bits >>> 18)) >>> 0;
  }

  below(bound: number): number {
    for (;;) {
      const bits = this.next() >>> 1;
      if ((bound & -bound) === bound) return Math.floor((bound * bits) / 2 ** 31);
      if (bits - (bits % bound) + bound <= 2 ** 31) return bits % bound;
    }
  }
}
