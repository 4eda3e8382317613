// Groups the splits of a table into the runs that partial results are kept for. A block for each of thousands of small
// files would cost several times as much as reading them. Fewer files each get their own, so that removing one is free.

import { packedGroups } from '../../core/merge-groups.js';
import { type Split, splitKeyOf } from '../../logical/table.js';

/** Splits that arrive together are put into about this many runs, if they are small. */
const RUNS_AT_ONCE = 64;
const MAX_RUN_ROWS = 1 << 16;

const areNeighbours = (places: readonly number[]) => places.every((place, i) => place === places[0] + i);

/**
 * Keeps each known run, given by the keys of its splits, of which none is gone. With `keepsOrder` no new split may have
 * come between them either.
 */
export function runsOf(
  splits: readonly Split[],
  known: readonly (readonly string[])[],
  keepsOrder: boolean,
): Split[][] {
  const unplaced = new Map(splits.map((split, place) => [splitKeyOf(split), place]));
  const runs: number[][] = [];
  const isTaken = new Uint8Array(splits.length);
  for (const keys of known) {
    const places = keys.flatMap((key) => unplaced.get(key) ?? []);
    if (new Set(places).size < keys.length || (keepsOrder && !areNeighbours(places))) continue;
    for (const key of keys) unplaced.delete(key);
    for (const place of places) isTaken[place] = 1;
    runs.push(places);
  }

  const gaps: number[][] = [];
  for (const place of splits.keys()) {
    if (isTaken[place]) continue;
    if (place === 0 || isTaken[place - 1]) gaps.push([]);
    gaps.at(-1)!.push(place);
  }
  const maxLength = Math.ceil(gaps.flat().length / RUNS_AT_ONCE);
  const weightOf = (place: number) => Math.max(1, (splits[place].rowCount * maxLength) / MAX_RUN_ROWS);
  const all = [...runs, ...gaps.flatMap((gap) => packedGroups(gap, weightOf, maxLength))];
  return all.sort((a, b) => a[0] - b[0]).map((places) => places.map((place) => splits[place]));
}
