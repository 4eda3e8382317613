// Printing a statement's rows: an excerpt that fits a terminal, or all of them as they come.

import { formatHeader, formatRow, TEXT_FORMATS } from '../api/results/text-formats.js';
import { readerOf, rowsOf } from '../columnar/values.js';
import type { Batch } from '../columnar/vector.js';
import type { Output } from '../commands/output.js';
import type { Settings } from '../core/settings.js';
import { type TimeZone, timeZone } from '../core/time-zone.js';
import { type Field, holdsInstants } from '../core/types.js';
import type { Value } from '../core/values.js';
import type { Destination } from './destination.js';
import { printableLines } from './style.js';
import { fittedTable } from './tables/fit.js';
import { blockLines, type Cells, cellsOf, columnsOf, Grid, naturalWidths } from './tables/grid.js';

export const MODES = [...TEXT_FORMATS, 'block'] as const;
export type Mode = (typeof MODES)[number];

type Rows = readonly (readonly Value[])[];

/** What was printed. A statement without columns has no rows to count. */
export type Printed = Readonly<{ rowCount: number; shownRows: number; columnCount: number; shownColumns: number }>;

/** A streamed table takes its widths from this many rows. A later, wider value widens its column from there on. */
const MEASURED_ROWS = 10_000;

/** Finding the machine's zone starts Intl, which most results can do without. */
const zoneFor = (schema: readonly Field[], settings: Settings) =>
  timeZone(schema.some(({ type }) => holdsInstants(type)) ? settings.get('spark.sql.session.timeZone') : 'UTC');

/** A plan reads best without a frame around it. */
function planIn(schema: readonly Field[], rows: Rows): string | undefined {
  const value = schema.length === 1 && schema[0].name === 'plan' && rows.length === 1 ? rows[0][0] : undefined;
  return typeof value === 'string' && value.startsWith('== ') ? printableLines(value.trimEnd()) : undefined;
}

const NOT_ROWS: Printed = { rowCount: 0, shownRows: 0, columnCount: 0, shownColumns: 0 };

export type Ends = Readonly<{ schema: readonly Field[]; head: Rows; tail: Rows; rowCount: number }>;

function rowsBetween(batch: Batch, schema: readonly Field[], start: number, end: number): Value[][] {
  const readers = batch.columns.map((column, i) => readerOf(column, schema[i].type));
  return Array.from({ length: end - start }, (_, i) => readers.map((read) => read(start + i)));
}

/** Counts all rows, but keeps only `maxRows` of the first and last ones, so a result of any size takes little memory. */
export async function endsOf(outputs: AsyncIterable<Output>, maxRows: number): Promise<Ends> {
  const headRows = Math.ceil(maxRows / 2);
  const tailRows = Math.floor(maxRows / 2);
  let ends: Ends = { schema: [], head: [], tail: [], rowCount: 0 };
  for await (const { schema, batches } of outputs) {
    ends = { ...ends, schema };
    for (const batch of batches) {
      const taken = Math.min(batch.rowCount, headRows - ends.head.length);
      const last = rowsBetween(batch, schema, Math.max(taken, batch.rowCount - tailRows), batch.rowCount);
      ends = {
        schema,
        head: ends.head.concat(rowsBetween(batch, schema, 0, taken)),
        tail: ends.tail.concat(last).slice(Math.max(0, ends.tail.length + last.length - tailRows)),
        rowCount: ends.rowCount + batch.rowCount,
      };
    }
  }
  return ends;
}

export async function printEnds(
  { schema, head, tail, rowCount }: Ends,
  mode: 'table' | 'block',
  settings: Settings,
  destination: Destination,
): Promise<Printed> {
  const { paint, size } = destination;
  const plan = planIn(schema, head);
  if (plan !== undefined && rowCount === 1) return destination.writeLine(plan).then(() => NOT_ROWS);
  const zone = zoneFor(schema, settings);
  const columns = columnsOf(schema);
  const rows = [...head, ...tail].map((row) => cellsOf(row, schema, zone));
  const gapAt = rows.length < rowCount ? head.length : undefined;
  const blockOf = (cells: Cells, i: number) => [
    ...(i === gapAt ? [paint('faint', '· · ·')] : []),
    ...blockLines(columns, cells, 1 + (i < head.length ? i : rowCount - rows.length + i), paint, size?.columns),
  ];
  const { lines, shownColumns } =
    mode === 'table'
      ? fittedTable({ columns, rows, gapAt }, size?.columns, paint)
      : { lines: rows.flatMap(blockOf), shownColumns: columns.length };
  if (columns.length > 0 && lines.length > 0) await destination.writeLine(lines.join('\n'));
  return { rowCount, shownRows: rows.length, columnCount: columns.length, shownColumns };
}

/** Turns rows into lines as they come. */
type Layout = Readonly<{ add(rows: Rows): string[]; end(): string[] }>;

function tableLayout(schema: readonly Field[], zone: TimeZone, { paint }: Destination): Layout {
  const columns = columnsOf(schema);
  let held: Rows = [];
  let grid: Grid | undefined;
  const flush = () => {
    const rows = held.map((row) => cellsOf(row, schema, zone));
    const isFirst = !grid;
    const widths = naturalWidths(columns, rows);
    held = [];
    grid = new Grid(
      columns,
      widths.map((width, i) => Math.max(width, grid?.widths[i] ?? 0)),
      paint,
    );
    const head = isFirst ? [...grid.head(), ...(rows.length > 0 ? [grid.divider()] : [])] : [];
    return head.concat(rows.map((row) => grid!.row(row)));
  };
  return {
    add(rows) {
      held = held.concat(rows);
      return grid || held.length >= MEASURED_ROWS ? flush() : [];
    },
    end() {
      const plan = planIn(schema, held);
      return plan === undefined ? [...flush(), grid!.foot()] : [plan];
    },
  };
}

function layoutOf(mode: Mode, schema: readonly Field[], zone: TimeZone, destination: Destination): Layout {
  if (mode === 'table') return tableLayout(schema, zone, destination);
  if (mode === 'block') {
    const columns = columnsOf(schema);
    let rowNumber = 0;
    const linesOf = (row: Rows[number]) =>
      blockLines(columns, cellsOf(row, schema, zone), ++rowNumber, destination.paint);
    return { add: (rows) => rows.flatMap(linesOf), end: () => [] };
  }
  const header = formatHeader(mode, schema);
  const shown = (lines: string[]) => (destination.size ? lines.map(printableLines) : lines);
  return {
    add: (rows) => shown(header.splice(0).concat(rows.map((row) => formatRow(mode, schema, row, zone)))),
    end: () => shown(header),
  };
}

/** `beforeWrite` can clear what shares the screen. */
export async function printAll(
  outputs: AsyncIterable<Output>,
  mode: Mode,
  settings: Settings,
  destination: Destination,
  beforeWrite: () => void,
): Promise<Printed> {
  let rowCount = 0;
  let columnCount = 0;
  let layout: Layout | undefined;
  const write = async (lines: readonly string[] = []) => {
    if (lines.length === 0) return;
    beforeWrite();
    await destination.writeLine(lines.join('\n'));
  };
  for await (const { schema, batches, shellLines } of outputs) {
    if (schema.length === 0) continue;
    if (mode === 'hive' && shellLines) {
      await write(destination.size ? shellLines.map(printableLines) : shellLines);
      return NOT_ROWS;
    }
    const types = schema.map(({ type }) => type);
    layout ??= layoutOf(mode, schema, zoneFor(schema, settings), destination);
    columnCount = schema.length;
    for (const batch of batches) {
      rowCount += batch.rowCount;
      await write(layout.add(rowsOf(batch, types)));
    }
    if (destination.isClosed) break;
  }
  await write(layout?.end());
  return { rowCount, shownRows: rowCount, columnCount, shownColumns: columnCount };
}
