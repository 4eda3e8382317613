// The cells of one sheet of a workbook. The library holds a sheet in the heap, so its size is checked before it is read.
import { getHeapStatistics } from 'node:v8';
import type { CellValue, Sheet } from 'hucre/xlsx';
import { SqlError } from '../../core/errors.js';
import { lazyRequire } from '../../core/lazy-require.js';
import { didYouMean } from '../../core/suggest.js';
import type { Options } from '../../logical/syntax.js';
import type { FileVersion } from '../../logical/table.js';
import { readRange } from '../file-system.js';
import { invalidOption, textOption } from '../options.js';
import { indexOfName } from '../schema-merge.js';

export const library = lazyRequire<typeof import('hucre/xlsx')>('hucre/xlsx');
const zipLibrary = lazyRequire<typeof import('fflate')>('fflate');

/** A cell that shows an error, or has a formula that was never computed. */
export class BrokenCell {
  constructor(readonly problem: string) {}
}

export type Cell = CellValue | BrokenCell;
/** `index` is the row's place in the sheet, from 0. */
export type SheetRow = Readonly<{ index: number; cells: readonly Cell[] }>;
/** The rows that hold something, all of one length. Times without a day count from `epochMs`. */
export type SheetRows = Readonly<{ rows: readonly SheetRow[]; firstColumn: number; epochMs: number }>;
/** Both corners are included, and count from 0. */
type Area = Readonly<{ top: number; left: number; bottom: number; right: number }>;

export const MAX_SHEET_ROWS = 1_048_576;
export const MAX_SHEET_COLUMNS = 16_384;
const heapBytes = () => getHeapStatistics().heap_size_limit;
const maxInflatedBytes = () => Math.min(256 << 20, Math.floor(heapBytes() / 16));
export const maxCells = () => Math.min(5_000_000, Math.floor(heapBytes() / 800));
/** The most that deflating an empty part gives. */
const MAX_EMPTY_PART_BYTES = 16;
const DEFLATED = 8;

const tooLarge = ({ path }: FileVersion, problem: string) =>
  new SqlError('LIMIT_EXCEEDED.WORKBOOK', `${path} ${problem}. Save the sheet as CSV.`);

/** The library stops inflating a part at the size that the archive states, so the stated sizes bound the real ones. */
async function checkedBytes(file: FileVersion): Promise<Uint8Array> {
  const maxBytes = maxInflatedBytes();
  const refusal = () => tooLarge(file, `inflates to more than ${maxBytes >> 20} MB`);
  if (file.byteCount > maxBytes) throw refusal();
  const bytes = await readRange(file, 0, file.byteCount);
  if (bytes[0] === 0xd0 && bytes[1] === 0xcf)
    throw new Error('it has a password, or is in the old .xls format. Save it as .xlsx without a password');
  if (bytes[0] !== 0x50 || bytes[1] !== 0x4b)
    throw new Error("it is no .xlsx workbook. If it is text, give the option `format`, such as 'csv'");
  let inflatedBytes = 0;
  zipLibrary().unzipSync(bytes, {
    filter({ name, size, originalSize, compression }) {
      const isEmpty = size === 0 ? name.endsWith('/') : size <= MAX_EMPTY_PART_BYTES;
      if (compression === DEFLATED && originalSize === 0 && !isEmpty)
        throw new Error(`it does not state the size of its part ${name}`);
      inflatedBytes += originalSize;
      return false;
    },
  });
  if (inflatedBytes > maxBytes) throw refusal();
  return bytes;
}

async function hasValues(bytes: Uint8Array, sheet: number): Promise<boolean> {
  try {
    for await (const { values } of library().streamXlsxRows(bytes, { sheet })) if (values.some(isFilled)) return true;
  } catch (error) {
    // The library has no other way to tell of a sheet that is only a chart.
    if (!(error as Error).message.includes('missing worksheet file')) throw error;
  }
  return false;
}

/** The first sheet is often a cover, so the option may be left out only if one visible sheet has values. */
async function sheetIndexIn(bytes: Uint8Array, file: FileVersion, options: Options): Promise<number> {
  const sheets: Readonly<{ name: string; hidden?: boolean; veryHidden?: boolean }>[] = [];
  const noteAndSkip = (sheet: (typeof sheets)[number]) => {
    sheets.push(sheet);
    return false;
  };
  await library().readXlsx(bytes, { sheets: noteAndSkip });
  const names = sheets.map(({ name }) => name);
  const wanted = textOption(options, 'sheet');
  if (wanted !== undefined) {
    if (indexOfName(names, wanted) >= 0) return indexOfName(names, wanted);
    throw new SqlError(
      'TABLE_OR_VIEW_NOT_FOUND',
      `${file.path} has no sheet \`${wanted}\`.${didYouMean(wanted, names)}`,
    );
  }
  const visible = [...sheets.keys()].filter((index) => !sheets[index].hidden && !sheets[index].veryHidden);
  if (visible.length === 1) return visible[0];
  const filled: number[] = [];
  for (const index of visible) if (filled.length < 2 && (await hasValues(bytes, index))) filled.push(index);
  if (filled.length < 2) return filled[0] ?? 0;
  throw new SqlError(
    'INVALID_OPTIONS',
    `Choose a sheet of ${file.path} with the option \`sheet\`. It has ${names.join(', ')}.`,
  );
}

/** `B3:E` runs to the last row. */
function wantedArea(options: Options): Area {
  const range = textOption(options, 'range') ?? 'A1:XFD';
  const [, start, endColumn, endRow] = /^([A-Z]{1,3}[1-9]\d*):([A-Z]{1,3})([1-9]\d*)?$/.exec(range.toUpperCase()) ?? [];
  const first = start && library().parseCellRef(start);
  const last = start && library().parseCellRef(`${endColumn}${endRow ?? MAX_SHEET_ROWS}`);
  if (!first || !last || first.row > last.row || first.col > last.col)
    throw invalidOption('range', range, "cells such as 'B3:E40' or 'B3:E'");
  return { top: first.row, left: first.col, bottom: last.row, right: last.col };
}

/** Formatting alone often reaches to the sheet's last row or column, so only cells with values count. */
async function filledArea(bytes: Uint8Array, sheet: number, wanted: Area, file: FileVersion): Promise<Area> {
  const limit = maxCells();
  let bottom = wanted.top;
  let right = wanted.left;
  for await (const { index, values } of library().streamXlsxRows(bytes, { sheet })) {
    if (index < wanted.top || index > wanted.bottom) continue;
    const last = values.findLastIndex((value, column) => value !== null && column <= wanted.right);
    if (last < wanted.left) continue;
    bottom = Math.max(bottom, index);
    right = Math.max(right, last);
    if ((bottom + 1) * (right + 1) > limit)
      throw tooLarge(file, `has values as far as ${library().cellRef(bottom, right)}, which spans over ${limit} cells`);
  }
  // A last row of formulas that were never computed has no values, but must not go unnoticed.
  return { ...wanted, bottom: Math.min(wanted.bottom, bottom + 1, MAX_SHEET_ROWS - 1), right };
}

function withBrokenCells({ rows, cells }: Sheet): Cell[][] {
  const marked: Cell[][] = rows;
  for (const [place, { type, value }] of cells ?? []) {
    const [row, column] = place.split(',').map(Number);
    if (type === 'error') marked[row][column] = new BrokenCell(`shows the error ${value}`);
    else if (type === 'formula' && value === null)
      marked[row][column] = new BrokenCell('has a formula without a stored value, which a spreadsheet adds on saving');
  }
  return marked;
}

export const isFilled = (cell: Cell) => cell !== null && (typeof cell !== 'string' || cell.trim() !== '');

export async function sheetRowsOf(file: FileVersion, options: Options): Promise<SheetRows> {
  const wanted = wantedArea(options);
  const bytes = await checkedBytes(file);
  const sheetIndex = await sheetIndexIn(bytes, file, options);
  const { top, left, bottom, right } = await filledArea(bytes, sheetIndex, wanted, file);
  const range = library().rangeRef(top, left, bottom, right);
  const { sheets, dateSystem } = await library().readXlsx(bytes, { sheets: [sheetIndex], range });
  const rows = withBrokenCells(sheets[0])
    .map((cells, index) => ({
      index,
      cells: Array.from({ length: right - left + 1 }, (_, i) => cells[left + i] ?? null),
    }))
    .filter(({ cells }) => cells.some(isFilled));
  return { rows, firstColumn: left, epochMs: dateSystem === '1904' ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, 31) };
}
