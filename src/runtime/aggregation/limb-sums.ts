// Sums of wide integers by group, without a bigint per row: each of their four 32-bit limbs is added up apart.
import { grown } from '../../columnar/allocator.js';
import { inSlices } from '../../columnar/slices.js';
import type { Nulls, WideVector } from '../../columnar/vector.js';

/** The limbs of this many rows add up exactly. */
const MAX_ROWS = 1 << 21;

function addLimbs(
  start: number,
  end: number,
  _: number,
  limbs: Int32Array,
  nulls: Nulls,
  groups: Int32Array,
  sums: Float64Array,
): number {
  for (let row = start; row < end; row++) {
    if (nulls?.[row]) continue;
    const at = groups[row] * 4;
    sums[at] += limbs[row * 4] >>> 0;
    sums[at + 1] += limbs[row * 4 + 1] >>> 0;
    sums[at + 2] += limbs[row * 4 + 2] >>> 0;
    sums[at + 3] += limbs[row * 4 + 3];
  }
  return 0;
}

export class LimbSums {
  #sums = new Float64Array(0);
  #rowCount = 0;

  constructor(private readonly addTotal: (group: number, total: bigint) => void) {}

  /** Gives false if the vector is too long for it. */
  add({ words, nulls, length }: WideVector, groups: Int32Array, groupCount: number): boolean {
    if (length > MAX_ROWS) return false;
    if (this.#rowCount + length > MAX_ROWS) this.flush();
    this.#rowCount += length;
    if (groupCount * 4 > this.#sums.length) this.#sums = grown(this.#sums, groupCount * 4);
    inSlices(addLimbs, length, new Int32Array(words.buffer, words.byteOffset, length * 4), nulls, groups, this.#sums);
    return true;
  }

  /** Hands on the totals so far. */
  flush(): void {
    const sums = this.#sums;
    for (let at = 0; at < sums.length; at += 4) {
      if (sums[at] === 0 && sums[at + 1] === 0 && sums[at + 2] === 0 && sums[at + 3] === 0) continue;
      const high = (BigInt(sums[at + 3]) << 32n) + BigInt(sums[at + 2]);
      this.addTotal(at / 4, (high << 64n) + (BigInt(sums[at + 1]) << 32n) + BigInt(sums[at]));
    }
    sums.fill(0);
    this.#rowCount = 0;
  }
}
