// Which rows of a series to write anew. Only neighbours go into one file, in order, so rows keep their order.

import { mergeGroups, packedGroups } from '../core/merge-groups.js';
import { sizeOf } from '../core/row-set.js';
import { markedCountOf, type Segment, type Series } from './contents.js';
import { holdsDroppedColumn, type ManagedTable } from './stored-columns.js';

export const MAX_FILE_ROWS = 1 << 20;
const IDEAL_FILE_BYTES = 128 << 20;

/** A series' rows in the catalog go to a file when they reach either size. */
const TAIL_ROWS = 4096;
const TAIL_BYTES = 1 << 20;

/** A file is written anew when this share of its rows, and at least this many, are marked as deleted. */
const MARKED_SHARE = 0.3;
const MIN_MARKED_ROWS = 1024;

/** Neighbouring segments that become one file. */
export type Rewrite = readonly Segment[];

function weightOf({ stored, live, byteCount }: Segment): number {
  const liveBytes = (byteCount * sizeOf(live)) / sizeOf(stored);
  return Math.max(sizeOf(live) / MAX_FILE_ROWS, liveBytes / IDEAL_FILE_BYTES);
}

/** The longest runs of neighbours that pass the test. */
function runsOf(segments: readonly Segment[], passes: (segment: Segment) => boolean): Segment[][] {
  const runs: Segment[][] = [[]];
  for (const segment of segments) {
    if (passes(segment)) runs.at(-1)!.push(segment);
    else runs.push([]);
  }
  return runs.filter((run) => run.length > 0);
}

export const tailsOf = ({ segments }: Series) => runsOf(segments, ({ batch }) => batch !== undefined);

export const bytesOf = (segments: Rewrite) => segments.reduce((sum, { byteCount }) => sum + byteCount, 0);

const hasManyMarks = (segment: Segment) =>
  markedCountOf(segment) >= Math.max(MIN_MARKED_ROWS, sizeOf(segment.stored) * MARKED_SHARE);

export const isFullTail = (tail: Rewrite) =>
  tail.reduce((sum, { stored }) => sum + sizeOf(stored), 0) >= TAIL_ROWS || bytesOf(tail) >= TAIL_BYTES;

/** A tail that lies before a file cannot grow any more. */
const fullTails = (series: Series) =>
  tailsOf(series).filter((tail) => tail.at(-1) !== series.segments.at(-1) || isFullTail(tail));

/** What is worth doing in the background, the most urgent first. The rewrites may overlap. */
export function dueRewrites(series: Series): Rewrite[] {
  const files = runsOf(series.segments, ({ file }) => file !== undefined);
  return [
    ...fullTails(series),
    ...files.flatMap((run) => mergeGroups(run, weightOf)).filter((group) => group.length > 1),
    ...files.flat().flatMap((segment) => (hasManyMarks(segment) ? [[segment]] : [])),
  ];
}

/** For OPTIMIZE: leaves only large files, without deleted rows. */
export function optimizingRewrites({ segments }: Series): Rewrite[] {
  const isClean = (segment: Segment) => segment.file !== undefined && markedCountOf(segment) === 0;
  return runsOf(segments, (segment) => !isClean(segment) || weightOf(segment) < 0.5)
    .flatMap((run) => packedGroups(run, weightOf, 1))
    .filter((group) => group.length > 1 || !isClean(group[0]));
}

/** For VACUUM: leaves no deleted row and no dropped column. */
export function erasingRewrites(series: Series, table: ManagedTable): Rewrite[] {
  const holdsRemoved = (segment: Segment) =>
    markedCountOf(segment) > 0 || (segment.file !== undefined && holdsDroppedColumn(segment.file, table));
  const files = series.segments.filter(({ file }) => file).map((segment) => [segment]);
  return [...files, ...tailsOf(series)].filter((rewrite) => rewrite.some(holdsRemoved));
}
