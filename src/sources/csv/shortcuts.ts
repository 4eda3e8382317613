// Reads a column's values in their usual spelling straight from the bytes. Each loop is small and serves one kind of
// value, so that V8 compiles it early and once.
import { UTC } from '../../core/time-zone.js';
import { type DataType, INTEGRAL_BITS, type IntegralKind, isIntegral, isTimestamp } from '../../core/types.js';
import type { Options } from '../../logical/syntax.js';
import { MAX_DOUBLE_DIGITS } from '../text/number-profile.js';
import type { Spelling } from '../text/spellings.js';
import { numberSpellingOf, patternFor, zoneOf } from '../text/value-parsers.js';
import { IsoTimestamp, readIsoDate, ShortNumber } from './fields.js';

/** Where each row's text lies in `bytes`. */
export type Spans = Readonly<{ bytes: Uint8Array; starts: Int32Array; ends: Int32Array }>;

/** Fills `values`, with NaN for the rows that it leaves to the type's parser. */
export type Shortcut = (spans: Spans, values: Float64Array) => void;

const POWERS_OF_TEN = Float64Array.from({ length: MAX_DOUBLE_DIGITS + 1 }, (_, exponent) => Number(`1e${exponent}`));

function readDates({ bytes, starts, ends }: Spans, values: Float64Array): void {
  for (let row = 0; row < values.length; row++) values[row] = readIsoDate(bytes, starts[row], ends[row]);
}

function readTimestamps({ bytes, starts, ends }: Spans, values: Float64Array, timestamp: IsoTimestamp): void {
  for (let row = 0; row < values.length; row++) values[row] = timestamp.read(bytes, starts[row], ends[row]);
}

/** Both operands are exact, so the quotient is correctly rounded. */
function readDoubles({ bytes, starts, ends }: Spans, values: Float64Array, number: ShortNumber): void {
  for (let row = 0; row < values.length; row++)
    values[row] = number.read(bytes, starts[row], ends[row]) / POWERS_OF_TEN[number.scale];
}

/** Gives the unscaled values that lie within `limit`. Adding zero turns -0 into 0. */
function readExact(spans: Spans, values: Float64Array, number: ShortNumber, scale: number, limit: number): void {
  const { bytes, starts, ends } = spans;
  for (let row = 0; row < values.length; row++) {
    const digits = number.read(bytes, starts[row], ends[row]);
    const shift = scale - number.scale;
    const value = shift >= 0 && shift <= MAX_DOUBLE_DIGITS ? digits * POWERS_OF_TEN[shift] + 0 : Number.NaN;
    values[row] = Math.abs(value) < limit ? value : Number.NaN;
  }
}

export function shortcutFor(type: DataType, options: Options, spelling?: Spelling): Shortcut | undefined {
  if (patternFor(type, options)) return undefined;
  if (type.kind === 'date') return readDates;
  if (isTimestamp(type)) {
    const timestamp = new IsoTimestamp(type.kind === 'timestamp' ? zoneOf(options) : UTC);
    return (spans, values) => readTimestamps(spans, values, timestamp);
  }
  const number = new ShortNumber((spelling ?? numberSpellingOf(options)) === 'comma' ? ',' : '.');
  if (type.kind === 'double') return (spans, values) => readDoubles(spans, values, number);
  if (type.kind !== 'decimal' && !isIntegral(type)) return undefined;
  const scale = type.kind === 'decimal' ? type.scale : 0;
  const limit = type.kind === 'decimal' ? 10 ** type.precision : 2 ** (INTEGRAL_BITS[type.kind as IntegralKind] - 1);
  return (spans, values) => readExact(spans, values, number, scale, Math.min(limit, 10 ** MAX_DOUBLE_DIGITS));
}
