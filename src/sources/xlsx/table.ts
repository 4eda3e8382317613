// Finds the table in a sheet: below its titles, and without units or totals. As for CSV, a doubt is an error.
import { SqlError } from '../../core/errors.js';
import type { Options } from '../../logical/syntax.js';
import type { FileVersion } from '../../logical/table.js';
import { skipsTotals, skipsUnits } from '../csv/annotations.js';
import { firstRowRole, hasProvenHeader } from '../csv/header.js';
import { namesFrom } from '../csv/layout.js';
import { countOption, flagOption, textOption } from '../options.js';
import { textOfCell } from './values.js';
import { isFilled, type SheetRow, type SheetRows, sheetRowsOf } from './workbook.js';

/** `position` is the column's place among a row's cells. */
export type SheetColumn = Readonly<{ name: string; position: number }>;
export type SheetTable = SheetRows & Readonly<{ columns: readonly SheetColumn[] }>;

const SAMPLED_ROWS = 40;

const filledCount = ({ cells }: SheetRow) => cells.filter(isFilled).length;
const firstFilled = ({ cells }: SheetRow) => cells.findIndex(isFilled);
const textsOf = (rows: readonly SheetRow[]) => rows.map(({ cells }) => cells.map(textOfCell));
const sampleOf = (rows: readonly SheetRow[]) => textsOf(rows.slice(0, SAMPLED_ROWS)).map((cells) => ({ cells }));
const followsBlankRow = (rows: readonly SheetRow[], at: number) => rows[at].index > rows[at - 1].index + 1;

const inDoubt = ({ path }: FileVersion, question: string) =>
  new SqlError('UNABLE_TO_INFER_SCHEMA', `In ${path}, ${question}.`);

/** Titles are rows above a header that fill at most half as many cells as the table does. */
function titleCount(rows: readonly SheetRow[], file: FileVersion): number {
  const width = Math.max(...rows.slice(0, SAMPLED_ROWS).map(filledCount));
  const count = width === 1 ? 1 : rows.findIndex((row) => filledCount(row) * 2 > width);
  if (count === 0 || count >= rows.length) return 0;
  const table = sampleOf(rows.slice(count));
  const isApart = followsBlankRow(rows, count);
  const isProven = hasProvenHeader(table);
  if (width === 1) return isApart && isProven ? 1 : 0;
  if (firstRowRole(table) === 'data') return 0;
  const areLines = rows
    .slice(0, count)
    .every((row) => filledCount(row) === 1 && firstFilled(row) <= firstFilled(rows[count]));
  if (isApart ? areLines || isProven : areLines && (isProven || width > 2)) return count;
  const above = rows[count].index;
  throw inDoubt(
    file,
    `what is above row ${above + 1} may be a title or a part of the table. Set the option \`skipRows\` to ${above} or 0`,
  );
}

function hasHeader(rows: readonly SheetRow[], file: FileVersion): boolean {
  // A cell that is stored as text is a name, even if it reads 2024.
  if (rows[0].cells.every((cell) => cell === null || typeof cell === 'string') && hasTypedCells(rows)) return true;
  const role = firstRowRole(sampleOf(rows));
  if (role !== 'doubtful') return role === 'header';
  throw inDoubt(file, `row ${rows[0].index + 1} may hold names or values. Set the option \`header\` to true or false`);
}

const hasTypedCells = (rows: readonly SheetRow[]) =>
  rows.slice(1, SAMPLED_ROWS).some(({ cells }) => cells.some((cell) => cell !== null && typeof cell !== 'string'));

/** Lone texts below a blank row, such as the table's source, would otherwise become rows. */
function refuseNotes(rows: readonly SheetRow[], file: FileVersion): void {
  const isLoneText = (row: SheetRow) => filledCount(row) === 1 && typeof row.cells[firstFilled(row)] === 'string';
  const start = rows.findLastIndex((row) => !isLoneText(row)) + 1;
  if (start === 0 || start === rows.length || !followsBlankRow(rows, start)) return;
  const range = `A${rows[0].index + 1}:XFD${rows[start - 1].index + 1}`;
  throw inDoubt(
    file,
    `row ${rows[start].index + 1} may be a note or a part of the table. Give the option \`range\`, such as '${range}'`,
  );
}

function dataRowsOf(belowHeader: readonly SheetRow[], file: FileVersion, options: Options): readonly SheetRow[] {
  const detecting = { ...options, detect: 'true' };
  const hasUnits = skipsUnits(textsOf(belowHeader.slice(0, SAMPLED_ROWS)), { file }, detecting);
  const hasTotals = skipsTotals(textsOf(belowHeader.slice(-SAMPLED_ROWS)), { file }, detecting);
  return belowHeader.slice(hasUnits ? 1 : 0, hasTotals ? -1 : undefined);
}

export async function tableOf(file: FileVersion, options: Options): Promise<SheetTable> {
  const sheet = await sheetRowsOf(file, options);
  const skipRows = countOption(options, 'skipRows');
  const hasRange = textOption(options, 'range') !== undefined;
  const unskipped = sheet.rows.filter(({ index }) => index >= (skipRows ?? 0));
  if (unskipped.length === 0) return { ...sheet, rows: [], columns: [] };

  const rows = skipRows === undefined && !hasRange ? unskipped.slice(titleCount(unskipped, file)) : unskipped;
  if (!hasRange) refuseNotes(rows, file);
  const isNamed = flagOption(options, 'header') ?? hasHeader(rows, file);
  const positions = [...rows[0].cells.keys()].filter((position) => rows.some(({ cells }) => isFilled(cells[position])));
  const names = namesFrom(positions.map((position) => (isNamed ? textOfCell(rows[0].cells[position]) : '')));
  return {
    ...sheet,
    rows: dataRowsOf(rows.slice(isNamed ? 1 : 0), file, options),
    columns: positions.map((position, i) => ({ name: names[i], position })),
  };
}
