// The k-th smallest of some numbers, without sorting them all.

const MAX_SORTED_LENGTH = 64;

/** Hoare's selection. Afterwards nothing before place `k` is greater than its value, and nothing after it smaller. */
function select(values: Float64Array, k: number, start: number, end: number): void {
  let low = start;
  let high = end - 1;
  // Unlucky pivots could make it quadratic, so after enough rounds the rest is sorted.
  for (let rounds = 0; high - low > MAX_SORTED_LENGTH && rounds < 50; rounds++) {
    const pivot = values[(low + high) >>> 1];
    let i = low;
    let j = high;
    while (i <= j) {
      while (values[i] < pivot) i++;
      while (values[j] > pivot) j--;
      if (i > j) break;
      const swapped = values[i];
      values[i++] = values[j];
      values[j--] = swapped;
    }
    if (k > j && k < i) return;
    if (k <= j) high = j;
    else low = i;
  }
  values.subarray(low, high + 1).sort();
}

/** Gives the value at each rank, with NaN as the greatest. It reorders `values`. */
export function orderStatistics(values: Float64Array): (rank: number) => number {
  let count = 0;
  for (let i = 0; i < values.length; i++) if (!Number.isNaN(values[i])) values[count++] = values[i];
  // The values at these ranks are in their places, so a search need only look between two of them.
  const placed = [-1, count];
  return (rank) => {
    if (rank >= count) return Number.NaN;
    const next = placed.findIndex((other) => other >= rank);
    if (placed[next] !== rank) {
      select(values, rank, placed[next - 1] + 1, placed[next]);
      placed.splice(next, 0, rank);
    }
    return values[rank];
  };
}
