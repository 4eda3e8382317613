// Turns one field of each row into a vector.

import { vectorOf } from '../../columnar/values.js';
import { type FlatVector, numberVector, textVector } from '../../columnar/vector.js';
import { UTC } from '../../core/time-zone.js';
import {
  type DataType,
  INTEGRAL_BITS,
  type IntegralKind,
  isBigValued,
  isIntegral,
  isText,
  isTimestamp,
} from '../../core/types.js';
import type { Value } from '../../core/values.js';
import type { Options } from '../../logical/syntax.js';
import { packText } from '../pack-text.js';
import { MAX_DOUBLE_DIGITS } from '../text/number-profile.js';
import type { Spelling } from '../text/spellings.js';
import { numberSpellingOf, patternFor, type TextParser, textParser, zoneOf } from '../text/value-parsers.js';
import { IsoTimestamp, NullTest, readIsoDate, ShortNumber } from './fields.js';
import type { Rows } from './rows.js';
import { NONE, type Records } from './scanner.js';

const POWERS_OF_TEN = Float64Array.from({ length: MAX_DOUBLE_DIGITS + 1 }, (_, exponent) => Number(`1e${exponent}`));

function textColumn({ bytes, starts, ends }: Records, fields: Int32Array, nulls: Uint8Array): FlatVector {
  const firsts = new Int32Array(fields.length);
  const offsets = new Int32Array(fields.length + 1);
  for (let row = 0; row < fields.length; row++) {
    if (nulls[row] === 0) firsts[row] = starts[fields[row]];
    offsets[row + 1] = offsets[row] + (nulls[row] === 0 ? ends[fields[row]] - firsts[row] : 0);
  }
  return textVector(offsets, packText(bytes, firsts, offsets), nulls.includes(1) ? nulls : null);
}

export class ColumnReader {
  readonly #parse: TextParser;
  readonly #nullTest: NullTest;
  readonly #number = new ShortNumber();
  /** How the usual spelling of a value is read from its bytes. */
  readonly #shortcut?: 'date' | 'timestamp' | 'double' | 'exact';
  readonly #timestamp: IsoTimestamp;
  readonly #scale: number;
  readonly #limit: number;

  /** `position` is the field's place in a row. */
  constructor(
    readonly type: DataType,
    readonly position: number,
    options: Options,
    spelling?: Spelling,
  ) {
    this.#parse = textParser(type, options, spelling);
    this.#nullTest = new NullTest(options);
    this.#scale = type.kind === 'decimal' ? type.scale : 0;
    const limit = type.kind === 'decimal' ? 10 ** type.precision : 2 ** (INTEGRAL_BITS[type.kind as IntegralKind] - 1);
    this.#limit = Math.min(limit, 10 ** MAX_DOUBLE_DIGITS);
    this.#timestamp = new IsoTimestamp(type.kind === 'timestamp' ? zoneOf(options) : UTC);
    if (isTimestamp(type) && !patternFor(type, options)) this.#shortcut = 'timestamp';
    if (type.kind === 'date' && !patternFor(type, options)) this.#shortcut = 'date';
    if ((spelling ?? numberSpellingOf(options)) === 'comma') return;
    if (type.kind === 'double') this.#shortcut = 'double';
    if (isIntegral(type) || type.kind === 'decimal') this.#shortcut = 'exact';
  }

  /** A field that is not a value of the type gives NULL, and its row is added to `invalid`. */
  read({ records, rows }: Rows, invalid: number[]): FlatVector {
    const nulls = new Uint8Array(rows.length);
    const fields = this.#fieldsOf(records, rows, nulls);
    if (isText(this.type)) return textColumn(records, fields, nulls);
    const parse = (row: number): Value => {
      const text = fields[row] === NONE ? '' : records.textOf(fields[row]);
      if (text.trim() === '') return null;
      const value = this.#parse(text);
      if (value === null) invalid.push(row);
      return value;
    };
    const numbers = this.#shortcut && this.#numberColumn(records, fields, nulls, parse);
    return (
      numbers ??
      vectorOf(
        Array.from(fields, (_, row) => parse(row)),
        this.type,
      )
    );
  }

  /** NONE for a NULL, which is also marked in `nulls`. */
  #fieldsOf(records: Records, rows: Int32Array, nulls: Uint8Array): Int32Array {
    const { firstFields } = records;
    const fields = new Int32Array(rows.length);
    for (let row = 0; row < rows.length; row++) {
      const field = firstFields[rows[row]] + this.position;
      const isNull = field >= firstFields[rows[row] + 1] || this.#nullTest.isNull(records, field);
      fields[row] = isNull ? NONE : field;
      if (isNull) nulls[row] = 1;
    }
    return fields;
  }

  /** Undefined if a value needs the wide lane. */
  #numberColumn(
    { bytes, starts, ends }: Records,
    fields: Int32Array,
    nulls: Uint8Array,
    parse: (row: number) => Value,
  ): FlatVector | undefined {
    const values = new Float64Array(fields.length);
    let hasNull = false;
    let isNarrow = this.#shortcut !== 'double';
    for (let row = 0; row < fields.length; row++) {
      const field = fields[row];
      if (field === NONE || !this.#readShort(bytes, starts[field], ends[field], values, row)) {
        const value = field === NONE ? null : parse(row);
        values[row] = Number(value);
        if (isBigValued(this.type) && !Number.isSafeInteger(values[row])) return undefined;
        if (value === null) nulls[row] = 1;
        hasNull ||= value === null;
      }
      if (isNarrow && (values[row] | 0) !== values[row]) isNarrow = false;
    }
    return numberVector(isNarrow ? new Int32Array(values) : values, hasNull ? nulls : null);
  }

  #readShort(bytes: Uint8Array, start: number, end: number, values: Float64Array, row: number): boolean {
    if (this.#shortcut === 'date') {
      const day = readIsoDate(bytes, start, end);
      if (day !== undefined) values[row] = day;
      return day !== undefined;
    }
    if (this.#shortcut === 'timestamp') {
      values[row] = this.#timestamp.read(bytes, start, end);
      return !Number.isNaN(values[row]);
    }
    const number = this.#number;
    if (!number.read(bytes, start, end)) return false;
    if (this.#shortcut === 'double') {
      // Both operands are exact, so the quotient is correctly rounded.
      values[row] = number.unscaled[0] / POWERS_OF_TEN[number.scale];
      return true;
    }
    const shift = this.#scale - number.scale;
    if (shift < 0 || shift > MAX_DOUBLE_DIGITS) return false;
    values[row] = number.unscaled[0] * POWERS_OF_TEN[shift] + 0;
    return Math.abs(values[row]) < this.#limit;
  }
}
