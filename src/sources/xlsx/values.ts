// The type of a sheet's column, and its cells as values of a type.
import { MS_PER_DAY } from '../../core/calendar.js';
import type { Expiry } from '../../core/expiry.js';
import { BIGINT, BOOLEAN, DATE, type DataType, DOUBLE, INT, STRING, TIMESTAMP_NTZ, VOID } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import type { Options } from '../../logical/syntax.js';
import { flagOption, textOption } from '../options.js';
import { ColumnProfile } from '../text/column-profile.js';
import { textParser } from '../text/value-parsers.js';
import type { Verdict } from '../text/verdict.js';
import { NO_SURROUNDINGS, verdictOn } from '../text/verdict.js';
import { BrokenCell, type Cell } from './workbook.js';

/** A sheet stores a time of day or a duration as a date in the first weeks of its calendar. */
const MAX_DURATION_MS = 59 * MS_PER_DAY;

export function textOfCell(cell: Cell): string {
  if (cell === null || cell instanceof BrokenCell) return '';
  if (!(cell instanceof Date)) return String(cell);
  return cell
    .toISOString()
    .replace(/(T00:00:00)?\.000Z$|Z$/, '')
    .replace('T', ' ');
}

function durationText(milliseconds: number): string {
  const size = Math.abs(milliseconds);
  const hours = String(Math.floor(size / 3_600_000)).padStart(2, '0');
  const rest = new Date(size).toISOString().slice(13, -1).replace('.000', '');
  return `${milliseconds < 0 ? '-' : ''}${hours}${rest}`;
}

/** A column's cells, with null for those that stand for NULL, and with times of day as text. */
export function tidied(cells: readonly Cell[], epochMs: number, options: Options): Cell[] {
  const nullValue = textOption(options, 'nullValue');
  const hasDays = cells.some((cell) => cell instanceof Date && cell.getTime() - epochMs > MAX_DURATION_MS);
  return cells.map((cell) => {
    if (cell instanceof Date && !hasDays) return durationText(cell.getTime() - epochMs);
    return cell === '' || cell === nullValue ? null : cell;
  });
}

function typeOfCell(cell: number | boolean | Date): DataType {
  if (typeof cell === 'boolean') return BOOLEAN;
  if (cell instanceof Date) return cell.getTime() % MS_PER_DAY === 0 ? DATE : TIMESTAMP_NTZ;
  return (cell | 0) === cell ? INT : Number.isSafeInteger(cell) ? BIGINT : DOUBLE;
}

/** In each list, a type holds the cells of those before it. */
const WIDENINGS: readonly (readonly DataType[])[] = [[INT, BIGINT, DOUBLE], [DATE, TIMESTAMP_NTZ], [BOOLEAN]];

function wider(a: DataType, b: DataType): DataType {
  if (a === VOID || a === b) return b;
  const family = WIDENINGS.find((types) => types.includes(a) && types.includes(b));
  return family?.findLast((type) => type === a || type === b) ?? STRING;
}

function verdictOnTexts(texts: readonly string[], name: string, options: Options): Verdict {
  const detecting = { ...options, detect: 'true' };
  const profile = new ColumnProfile(detecting);
  for (const text of texts) profile.add(text);
  const verdict = verdictOn(profile, { ...NO_SURROUNDINGS, name }, detecting);
  return verdict.type.kind === 'timestamp' && !profile.hasZone ? { ...verdict, type: TIMESTAMP_NTZ } : verdict;
}

/** Numbers and dates that were typed as text are read as those of a CSV file are. */
export function verdictOnColumn(cells: readonly Cell[], name: string, options: Options): Verdict {
  if (flagOption(options, 'inferSchema') === false) return { type: STRING };
  const texts: string[] = [];
  let type: DataType = VOID;
  for (const cell of cells) {
    if (typeof cell === 'string') texts.push(cell);
    else if (cell !== null && !(cell instanceof BrokenCell)) type = wider(type, typeOfCell(cell));
  }
  if (type === STRING || texts.every((text) => text.trim() === '')) return { type };
  const { type: textType, spelling } = verdictOnTexts(texts, name, options);
  // Digits alone are stored as text on purpose, as postcodes are. So is a long number, which a DOUBLE would round.
  const areCodes = type === VOID && texts.every((text) => /^\d*$/.test(text));
  if (areCodes || (type === DOUBLE && textType === BIGINT)) return { type: STRING };
  return { type: wider(type, textType), spelling };
}

/** Gives undefined for a cell that is no value of the type. The options on spelling apply only to text. */
export function cellConverter(
  { type, spelling }: Verdict,
  options: Options,
  expiry: Expiry | undefined,
): (cell: Cell) => Value | undefined {
  const parseText = textParser(type, options, spelling, expiry);
  const parsePlain = textParser(type, { timezone: options.timezone }, undefined, expiry);
  return (cell) => {
    if (cell === null || (type.kind === 'double' && typeof cell === 'number')) return cell;
    if (cell instanceof BrokenCell) return undefined;
    if (typeof cell !== 'string') return parsePlain(textOfCell(cell)) ?? undefined;
    return type.kind !== 'string' && cell.trim() === '' ? null : (parseText(cell) ?? undefined);
  };
}
