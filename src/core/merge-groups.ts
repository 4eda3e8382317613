// Which small neighbours to merge, for the files of a table and for the blocks of a cache.
// A group is merged only if it is several times as heavy as its heaviest member. So a row is copied a few times on its
// way into a large piece, and only a few pieces of each size are left over.

const USUAL_GROWTH = 4;

/** Where the longest group that starts at `start` ends. It has one member if nothing is worth merging there. */
function groupEnd(weights: readonly number[], start: number, growth: number): number {
  let end = start + 1;
  let total = 0;
  let heaviest = 0;
  for (let next = start; next < weights.length && weights[next] < 1 / growth && total < 1; next++) {
    total += weights[next];
    heaviest = Math.max(heaviest, weights[next]);
    // Equal weights must not miss the mark by a rounding error.
    if (total >= heaviest * growth * 0.99) end = next + 1;
  }
  return end;
}

/** Cuts a sequence into groups, most of which have one member. A piece of the ideal size has the weight 1. */
export function mergeGroups<T>(pieces: readonly T[], weightOf: (piece: T) => number, growth = USUAL_GROWTH): T[][] {
  const weights = pieces.map(weightOf);
  const groups: T[][] = [];
  for (let start = 0; start < pieces.length; ) {
    const end = groupEnd(weights, start, growth);
    groups.push(pieces.slice(start, end));
    start = end;
  }
  return groups;
}

/** Cuts a sequence into groups that weigh at most `maxWeight`, apart from single pieces that are heavier. */
export function packedGroups<T>(pieces: readonly T[], weightOf: (piece: T) => number, maxWeight: number): T[][] {
  const groups: T[][] = [];
  let total = 0;
  for (const piece of pieces) {
    const weight = weightOf(piece);
    if (groups.length === 0 || total + weight > maxWeight) {
      groups.push([]);
      total = 0;
    }
    groups.at(-1)!.push(piece);
    total += weight;
  }
  return groups;
}
