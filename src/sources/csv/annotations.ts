// Rows that spreadsheets put around a table's data: units below the header, and totals at the end. Either can also be
// data, so the reader asks instead of guessing.

import { type CsvDialect, CsvRecords } from '../../core/csv-records.js';
import { SqlError } from '../../core/errors.js';
import { bufferOf } from '../../core/value-text.js';
import type { Options } from '../../logical/syntax.js';
import { choiceOption, detects, textOption } from '../options.js';
import { type TextSource, tailOf } from '../text/source.js';
import { isFilled, kindOf } from './cells.js';

type Cells = readonly string[];
type Source = Pick<TextSource, 'file'>;

const TOTAL = /^\s*((grand )?totals?|sum|summe|gesamt|totale|totaal|totalt|suma)\s*:?\s*$/i;
const MAX_UNIT_LENGTH = 10;

function isSkipped(option: 'unitsRow' | 'totalsRow', cells: Cells, { file }: Source, options: Options): boolean {
  const choice = choiceOption(options, option, ['skip', 'keep']);
  if (choice) return choice === 'skip';
  throw new SqlError(
    'UNABLE_TO_INFER_SCHEMA',
    `In ${file.path}, the row '${cells.join(', ')}' may be data or a row of ${option.replace('Row', '')}. Set the option \`${option}\` to 'skip' or 'keep'.`,
  );
}

const isLookedFor = (option: string, options: Options) =>
  detects(options) || choiceOption(options, option, ['skip', 'keep']) !== undefined;

/** `rows` follow the header. A row of units has short words above columns of numbers, and nothing else. */
export function skipsUnits([first, ...rest]: readonly Cells[], source: Source, options: Options): boolean {
  if (!isLookedFor('unitsRow', options) || rest.length === 0 || first.length < 2) return false;
  const isUnit = (cell: string, i: number) =>
    cell.length <= MAX_UNIT_LENGTH &&
    !/^\s*\d/.test(cell) &&
    !kindOf([cell]) &&
    kindOf(rest.map((cells) => cells[i])) !== undefined;
  return first.every((cell, i) => !isFilled(cell) || isUnit(cell, i)) && isSkipped('unitsRow', first, source, options);
}

/** Cells that span several columns leave gaps in the upper row of a header. The lower one has a word for every column. */
export function assertOneHeaderRow(
  header: Cells,
  [first, ...rest]: readonly Cells[],
  { file }: TextSource,
  options: Options,
): void {
  const isOpen = detects(options) && ['skipRows', 'header'].every((name) => textOption(options, name) === undefined);
  // A gap in the first place only is what pandas leaves above its index.
  if (!isOpen || rest.length < 2 || header.slice(1).every(isFilled)) return;
  const isAllWords = first.length === header.length && first.every((cell) => isFilled(cell) && !kindOf([cell]));
  const typedCount = first.filter((_, i) => kindOf(rest.map((cells) => cells[i])) !== undefined).length;
  if (isAllWords && typedCount > 0)
    throw new SqlError(
      'UNABLE_TO_INFER_SCHEMA',
      `In ${file.path}, the row '${first.join(', ')}' may be data or the lower row of a header. Set the option \`skipRows\` to the number of lines above the names.`,
    );
}

/** `rows` are the last ones. A row of totals ends them, with a label and then only numbers. */
export function skipsTotals(rows: readonly Cells[], source: Source, options: Options): boolean {
  if (rows.length < 3) return false;
  const last = rows.at(-1)!;
  const [label, ...values] = last.filter(isFilled);
  // A label that other rows have too is a category.
  const isTotals =
    TOTAL.test(label) &&
    values.length > 0 &&
    values.every((value) => /\d/.test(value)) &&
    !rows.slice(0, -1).some((cells) => cells.find(isFilled) === label);
  return isTotals && isSkipped('totalsRow', last, source, options);
}

/** Where the data ends, if a row of totals is to be skipped. */
export async function endBeforeTotals(
  source: TextSource,
  dialect: CsvDialect,
  options: Options,
): Promise<number | undefined> {
  if (!isLookedFor('totalsRow', options)) return undefined;
  const tail = await tailOf(source);
  const lines = [
    ...bufferOf(tail.bytes)
      .toString('latin1')
      .matchAll(/[^\r\n]+/g),
  ].flatMap(({ 0: line, index }) => {
    const records = new CsvRecords(dialect).scan({ ...tail, bytes: tail.bytes.subarray(index, index + line.length) });
    const cells = records.count === 1 && records.problems.size === 0 ? records.cellsOf(0) : [line];
    const isComment = cells.length === 1 && line.startsWith('#');
    return cells.some(isFilled) && !isComment ? [{ index, cells }] : [];
  });
  const rows = lines.map(({ cells }) => cells);
  return skipsTotals(rows, source, options) ? tail.offset + lines.at(-1)!.index : undefined;
}
