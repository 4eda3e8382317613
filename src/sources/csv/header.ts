// Whether the first row of a table names its columns.
import { isFilled, kindOf } from './cells.js';
import type { SampleRow } from './sample.js';

type Row = Pick<SampleRow, 'cells'>;

const COMPARED_ROWS = 20;
const YEAR = /^\s*(19|20)\d\d\s*$/;
/** The usual ways to write that a value is missing. They say nothing of a column's type. */
const MISSING = /^\s*(n\/?a|null|none|nil|\\N|[-?.]+)\s*$/i;

/**
 * What a cell of the first row shows. A `name` lacks the type of the cells below it, and a `value` has it. A `year`
 * stands above something else than years, and may be either.
 */
type Sign = 'name' | 'value' | 'year' | undefined;

const isTelling = (cell: string | undefined): cell is string => isFilled(cell) && !MISSING.test(cell!);

function signsOf([first, ...rest]: readonly Row[]): Sign[] {
  const compared = rest.slice(0, COMPARED_ROWS);
  return first.cells.map((cell, position) => {
    if (!isTelling(cell)) return undefined;
    const below = compared.map(({ cells }) => cells[position]).filter(isTelling);
    if (YEAR.test(cell) && !(below.length > 0 && below.every((other) => YEAR.test(other)))) return 'year';
    const kindBelow = kindOf(below);
    return kindBelow && (kindOf([cell]) === kindBelow ? 'value' : 'name');
  });
}

/** Such as 2023 and 2024, or 2000, 2010 and 2020. */
function areSeries(years: readonly number[]): boolean {
  const step = years[1] - years[0];
  const isEven = step !== 0 && years.every((year, i) => year === years[0] + i * step);
  return isEven && (years.length > 2 || Math.abs(step) === 1);
}

export function firstRowRole(rows: readonly Row[]): 'header' | 'data' | 'doubtful' {
  const { cells } = rows[0];
  if (!cells.some((cell) => kindOf([cell]))) return 'header';
  const signs = signsOf(rows);
  const years = cells.filter((_, position) => signs[position] === 'year').map(Number);
  const hasNames = signs.includes('name') || areSeries(years);
  if (signs.includes('value')) return hasNames ? 'doubtful' : 'data';
  if (hasNames) return 'header';
  return years.length > 0 ? 'doubtful' : 'data';
}

/** A first row of text is taken for a header, but only the types below it can prove that it is one. */
export const hasProvenHeader = (rows: readonly Row[]) =>
  rows.length > 0 &&
  firstRowRole(rows) === 'header' &&
  signsOf(rows).some((sign) => sign === 'name' || sign === 'year');
