// Reading the states of some rows' groups ahead of the loop that updates them. That loop waits for each cache miss
// in turn, since it branches on what it reads. Here no read depends on another, so the misses overlap.

/** A smaller array stays in the processor's nearer caches anyway. */
const MIN_LENGTH = 1 << 17;
/** Keeps V8 from dropping reads whose values nothing needs. */
const sink = new Float64Array(1);

/** Each group has `stride` numbers, which may lie on two cache lines. */
export function prefetch(start: number, end: number, groups: Int32Array, states: Float64Array, stride: number): void {
  const last = states.length < MIN_LENGTH ? start + 1 : end;
  let sum = 0;
  for (let row = start; row < last; row++) {
    const at = Math.imul(groups[row], stride);
    sum += states[at] + states[(at + stride - 1) | 0];
  }
  sink[0] = sum;
}
