// A table that fits the width of a terminal: wide text is wrapped or clipped, and then the middle columns give way.
import type { Paint } from '../style.js';
import { type Cells, type Column, ELLIPSIS, Grid, naturalWidths } from './grid.js';

/** The rows to show. If rows were left out, `gapAt` is the index of the first row after them. */
export type Excerpt = Readonly<{ columns: readonly Column[]; rows: readonly Cells[]; gapAt?: number }>;

/** Wide enough for a date, or for a word or two. */
const MIN_TEXT_WIDTH = 12;
const MIN_NUMBER_WIDTH = 5;
/** Each column also takes a vertical bar and two spaces. */
const COLUMN_OVERHEAD = 3;
/** A short result may wrap its cells until it has about this many lines. */
const WRAPPED_LINES = 36;
const GAP_WIDTH = 1 + COLUMN_OVERHEAD;

const tableWidth = (widths: readonly number[]) => widths.reduce((sum, width) => sum + width + COLUMN_OVERHEAD, 1);

/** A number is never clipped, since it would read as another number. */
function minimumWidths({ columns, rows }: Excerpt, natural: readonly number[]): number[] {
  return columns.map(({ isRightAligned }, i) => {
    const digits = isRightAligned ? rows.map((row) => (row[i] ?? '').length) : [];
    const widest = digits.reduce((a, b) => Math.max(a, b), MIN_NUMBER_WIDTH);
    return Math.min(natural[i], Math.max(MIN_TEXT_WIDTH, widest));
  });
}

/** How many columns stay on the left and on the right, taken from each side in turn. */
function keptColumns(minimums: readonly number[], width: number): [left: number, right: number] {
  if (tableWidth(minimums) <= width) return [minimums.length, 0];
  let left = 1;
  let right = 0;
  for (let used = tableWidth([minimums[0]]) + GAP_WIDTH; left + right < minimums.length; ) {
    const isLeftNext = left <= right;
    used += minimums[isLeftNext ? left : minimums.length - 1 - right] + COLUMN_OVERHEAD;
    if (used > width) break;
    if (isLeftNext) left++;
    else right++;
  }
  return [left, right];
}

/** The narrowest of the clipped columns grows first, so that short values are shown whole. */
function grownWidths(minimums: readonly number[], natural: readonly number[], width: number): number[] {
  const widths = [...minimums];
  for (let spare = width - tableWidth(widths); spare > 0; spare--) {
    const [next] = [...widths.keys()].filter((i) => widths[i] < natural[i]).sort((a, b) => widths[a] - widths[b]);
    if (next === undefined) break;
    widths[next]++;
  }
  return widths;
}

export function fittedTable(
  excerpt: Excerpt,
  width: number | undefined,
  paint: Paint,
): Readonly<{ lines: string[]; shownColumns: number }> {
  const { columns, rows, gapAt } = excerpt;
  const natural = naturalWidths(columns, rows);
  const minimums = width ? minimumWidths(excerpt, natural) : natural;
  const [left, right] = keptColumns(minimums, width ?? Number.POSITIVE_INFINITY);
  const kept = <T>(items: readonly T[], filler: T) =>
    left + right === items.length ? items : [...items.slice(0, left), filler, ...items.slice(items.length - right)];
  const widths = width ? grownWidths(kept(minimums, 1), kept(natural, 1), width) : natural;
  const grid = new Grid(kept(columns, { name: ELLIPSIS }), widths, paint);
  const maxLines = Math.max(1, Math.floor(WRAPPED_LINES / rows.length));
  const body = rows.flatMap((row, i) => [
    ...(i === gapAt ? [grid.gap()] : []),
    ...grid.wrappedRow(kept(row, ELLIPSIS), maxLines),
  ]);
  return {
    lines: [...grid.head(), ...(rows.length > 0 ? [grid.divider()] : []), ...body, grid.foot()],
    shownColumns: left + right,
  };
}
