// Writes one sheet. A workbook is an archive that cannot grow piece by piece, so the tail is the whole file.
import { deserialize, serialize } from 'node:v8';
import type { CellValue, WriteSheet } from 'hucre/xlsx';
import { rowsOf } from '../../columnar/values.js';
import { floorDiv, MS_PER_DAY } from '../../core/calendar.js';
import { SqlError, unsupported } from '../../core/errors.js';
import type { TimeZone } from '../../core/time-zone.js';
import { type DataType, isNested, isNumeric } from '../../core/types.js';
import { formatValue } from '../../core/value-text.js';
import type { Value } from '../../core/values.js';
import type { FormatWriter } from '../format.js';
import { choiceOption, flagOption, invalidOption, textOption } from '../options.js';
import { zoneOf } from '../text/value-parsers.js';
import { library, MAX_SHEET_COLUMNS, MAX_SHEET_ROWS, maxCells } from './workbook.js';

const MAX_TEXT_LENGTH = 32_767;
/** A spreadsheet keeps no more digits of a number. */
const MAX_DIGITS = 15;
/** Spreadsheets disagree on the days before this one, or have none. */
const FIRST_DAY_MS = Date.UTC(1900, 2, 1);
const END_OF_DAYS_MS = Date.UTC(10_000, 0, 1);
const SHEET_NAME = /^(?!')[^\\/?*[\]:\p{Cc}]{1,31}(?<!')$/u;

/** A reader takes `_x0041_` for the letter A, unless its underscore is itself written in that way. */
function textCell(text: string): string {
  if (text.length > MAX_TEXT_LENGTH)
    throw new Error(`a text has over the ${MAX_TEXT_LENGTH} characters that a cell holds`);
  return text.replace(/_(?=x[\da-fA-F]{4})/g, '_x005F_');
}

const significantDigits = (text: string) => text.replace(/\D/g, '').replace(/^0+|0+$/g, '').length;

/** A value that a cell cannot hold as a number or a date is written as its text. */
function cellMaker(type: DataType, zone: TimeZone): (value: Value) => CellValue {
  const textOf = (value: Value) => formatValue(value, type, zone);
  const dateCell = (value: Value, milliseconds: number) =>
    milliseconds >= FIRST_DAY_MS && milliseconds < END_OF_DAYS_MS ? new Date(milliseconds) : textOf(value);
  const timeCell = (value: Value, localMicros: bigint) => dateCell(value, Number(floorDiv(localMicros, 1000n)));
  switch (type.kind) {
    case 'boolean':
      return (value) => value as boolean;
    case 'date':
      return (value) => dateCell(value, (value as number) * MS_PER_DAY);
    case 'timestamp':
      return (value) => timeCell(value, zone.toLocal(value as bigint));
    case 'timestamp_ntz':
      return (value) => timeCell(value, value as bigint);
    case 'bigint':
    case 'decimal':
      return (value) => {
        const text = textOf(value);
        return significantDigits(text) <= MAX_DIGITS && Math.abs(Number(text)) < 10 ** MAX_DIGITS ? Number(text) : text;
      };
    default:
      if (!isNumeric(type)) return (value) => textCell(textOf(value));
      return (value) => (Number.isFinite(value) ? Number(textOf(value)) : textOf(value));
  }
}

function numberFormatOf(type: DataType): string | undefined {
  if (type.kind === 'date') return 'yyyy-mm-dd';
  if (type.kind === 'timestamp' || type.kind === 'timestamp_ntz') return 'yyyy-mm-dd hh:mm:ss';
  if (type.kind === 'decimal' && type.scale > 0) return `0.${'0'.repeat(Math.min(type.scale, MAX_DIGITS))}`;
  // Otherwise a long whole number is shown with an exponent.
  return type.kind === 'bigint' || type.kind === 'decimal' ? '0' : undefined;
}

/** The library would write the text `#N/A` as that error, but leaves rich text alone. */
function errorLookalikes(rows: readonly CellValue[][]): WriteSheet['cells'] {
  const cells: WriteSheet['cells'] = new Map();
  for (const [row, values] of rows.entries())
    for (const [column, text] of values.entries())
      if (typeof text === 'string' && /^#[A-Z][A-Z/_0!?]+$/.test(text))
        cells.set(`${row},${column}`, { richText: [{ text }] });
  return cells;
}

export const writer: FormatWriter = {
  canHold: (type) => !isNested(type) && type.kind !== 'binary',

  createEncoder(schema, options) {
    const name = textOption(options, 'sheet') ?? 'Sheet1';
    if (!SHEET_NAME.test(name)) throw invalidOption('sheet', name, '1 to 31 characters, without any of \\ / ? * [ ] :');
    for (const option of ['range', 'skipRows'])
      if (textOption(options, option) !== undefined) throw unsupported(`Writing with the option \`${option}\``);
    choiceOption(options, 'compression', ['none', 'uncompressed']);
    if (schema.length > MAX_SHEET_COLUMNS)
      throw new SqlError('LIMIT_EXCEEDED.WORKBOOK', `A sheet holds at most ${MAX_SHEET_COLUMNS} columns.`);
    const header = (flagOption(options, 'header') ?? true) ? [schema.map((column) => textCell(column.name))] : [];
    const types = schema.map(({ type }) => type);
    const makers = types.map((type) => cellMaker(type, zoneOf(options)));

    return {
      maxRows: Math.min(MAX_SHEET_ROWS, Math.floor(maxCells() / schema.length)) - header.length,
      head: () => new Uint8Array(0),

      async encode(batch) {
        const rows = rowsOf(batch, types).map((row) =>
          row.map((value, i) => (value === null ? null : makers[i](value))),
        );
        return { bytes: new Uint8Array(0), summary: serialize(rows) };
      },

      tail(parts) {
        const rows = [header, ...parts.map(({ summary }) => deserialize(summary!) as CellValue[][])].flat();
        const columns = types.map((type) => ({ numFmt: numberFormatOf(type), autoWidth: true }));
        return library().writeXlsx({ sheets: [{ name, columns, rows, cells: errorLookalikes(rows) }] });
      },
    };
  },
};
