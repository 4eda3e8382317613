// What the log's statistics say of a file's columns, widened wherever a writer may have rounded or cut them.

import type { ColumnStatistics } from '../../columnar/statistics.js';
import { parseDate, parseTimestamp } from '../../core/datetime-text.js';
import { UTC } from '../../core/time-zone.js';
import type { DataType } from '../../core/types.js';
import { isBigValued, isExactNumeric, isFloating, isNested, isTimestamp } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { asBigint, comparatorOf } from '../../core/values.js';
import { parseJsonObject } from './actions.js';
import type { DeltaColumn } from './schema.js';

type ByColumn = Readonly<Record<string, unknown>> | undefined;
type Logged = Readonly<{ numRecords?: unknown; minValues?: ByColumn; maxValues?: ByColumn; nullCount?: ByColumn }>;
type Side = -1 | 1;

const LOW: Side = -1;
const HIGH: Side = 1;
const GREATEST_CHARACTER = '\u{10ffff}';
/** Writers cut text to this length, unless they are set otherwise. */
const USUAL_PREFIX_LENGTH = 32;
/** A double holds a number of up to this size with all of its digits, and a larger one within `ROUNDING`. */
const EXACT_LIMIT = 1e14;
const ROUNDING = 1e-14;
const MICROS_PER_MILLI = 1000n;

/** `logged` went through a double, in our parser and perhaps in the writer. */
function unscaledBound(logged: number, type: DataType, side: Side): Value | undefined {
  const unscaled = logged * 10 ** (type.kind === 'decimal' ? type.scale : 0);
  if (!Number.isFinite(unscaled)) return undefined;
  const slack = Math.abs(unscaled) < EXACT_LIMIT ? 0 : Math.abs(unscaled) * ROUNDING;
  const bound = Math.round(unscaled + side * slack);
  if (!isBigValued(type)) return bound;
  return type.kind === 'bigint' ? asBigint(BigInt(bound)) : BigInt(bound);
}

/** The greatest text may have been cut, and its last characters replaced by ones that are meant to sort high. */
function textBound(logged: string, side: Side): string | undefined {
  if (/\p{Cs}/u.test(logged)) return undefined;
  if (side === LOW) return logged;
  const kept = logged.length >= USUAL_PREFIX_LENGTH ? [...logged].slice(0, -2).join('') : logged;
  return kept.replace(/[\x7f\ufffd]$/, '') + GREATEST_CHARACTER;
}

function boundOf(logged: unknown, { type, wasFloat }: DeltaColumn, side: Side): Value | undefined {
  if (isFloating(type)) {
    // Writers may leave NaN out of the bounds, and to Spark it is the greatest value.
    if (side === HIGH) return Number.NaN;
    if (typeof logged !== 'number' || wasFloat) return undefined;
    return type.kind === 'float' ? Math.fround(logged) : logged;
  }
  if (typeof logged === 'number') return isExactNumeric(type) ? unscaledBound(logged, type, side) : undefined;
  if (typeof logged !== 'string') return undefined;
  if (type.kind === 'string') return textBound(logged, side);
  if (type.kind === 'date') return parseDate(logged);
  // Times are cut to milliseconds, by some writers towards 1970.
  const micros = isTimestamp(type) ? parseTimestamp(logged, UTC) : undefined;
  return micros === undefined ? undefined : micros + BigInt(side) * MICROS_PER_MILLI;
}

/** A scan asks for the columns of one file in turn, so the last text stays parsed. */
let lastParsed: Readonly<{ text: string; logged: Logged }> = { text: '', logged: {} };

function columnStatisticsOf(text: string, column: DeltaColumn): ColumnStatistics | undefined {
  if (isNested(column.type)) return undefined;
  if (lastParsed.text !== text) lastParsed = { text, logged: parseJsonObject(text) ?? {} };
  const { numRecords, minValues, maxValues, nullCount } = lastParsed.logged;
  const name = column.mapped.physicalName;
  const nulls = nullCount?.[name];
  if (typeof nulls === 'number' && nulls === numRecords) return { bounds: [null, null], mayHaveNull: true };
  const low = boundOf(minValues?.[name], column, LOW);
  const high = boundOf(maxValues?.[name], column, HIGH);
  const hasBounds = low !== undefined && high !== undefined && comparatorOf(column.type)(low, high) <= 0;
  return { bounds: hasBounds ? [low, high] : undefined, mayHaveNull: nulls !== 0 };
}

/** Fills an array of statistics as it is read. */
class OnDemand implements ProxyHandler<(ColumnStatistics | undefined)[]> {
  constructor(
    private readonly text: string,
    private readonly columns: readonly DeltaColumn[],
  ) {}

  get(known: (ColumnStatistics | undefined)[], key: string | symbol): unknown {
    const ordinal = typeof key === 'string' ? Number(key) : Number.NaN;
    if (!this.columns[ordinal]) return Reflect.get(known, key);
    if (!(ordinal in known)) known[ordinal] = columnStatisticsOf(this.text, this.columns[ordinal]);
    return known[ordinal];
  }
}

/**
 * The statistics of a file by ordinal, given those of its partition columns. A log may have them for dozens of columns
 * in each of 100,000 files, and queries filter by few, so each is worked out when it is first read.
 */
export function fileStatisticsOf(
  text: string | undefined,
  columns: readonly DeltaColumn[],
  ofPartition: readonly (ColumnStatistics | undefined)[],
): readonly (ColumnStatistics | undefined)[] {
  return typeof text === 'string' ? new Proxy(ofPartition.slice(), new OnDemand(text, columns)) : ofPartition;
}

/** Only for estimates, since a column may have that name too. */
export function guessedRowCountOf(text: string | undefined): number | undefined {
  const digits = /"numRecords"\s*:\s*(\d+)/.exec(text ?? '')?.[1];
  return digits === undefined ? undefined : Number(digits);
}
