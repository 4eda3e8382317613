// Turns one field of each row into a vector.
import { arena, copyArray, scratch, withScratch } from '../../columnar/allocator.js';
import { vectorOf } from '../../columnar/values.js';
import { type FlatVector, numberVector, textVector } from '../../columnar/vector.js';
import type { CsvRecords } from '../../core/csv-records.js';
import type { Expiry } from '../../core/expiry.js';
import { type DataType, isBigValued, isText } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import type { Options } from '../../logical/syntax.js';
import { packText } from '../pack-text.js';
import type { Spelling } from '../text/spellings.js';
import { type TextParser, textParser } from '../text/value-parsers.js';
import { NullTest } from './fields.js';
import type { Rows } from './rows.js';
import { type Shortcut, type Spans, shortcutFor } from './shortcuts.js';

/** Finds each row's field at `position`. A NULL gets an empty span and a mark in `nulls`. Gives the number of NULLs. */
function findSpans(
  records: CsvRecords,
  rows: Int32Array,
  position: number,
  nullTest: NullTest,
  { starts, ends }: Spans,
  nulls: Uint8Array,
): number {
  const { firstFields, starts: fieldStarts, ends: fieldEnds } = records;
  const { maxLength } = nullTest;
  let nullCount = 0;
  for (let row = 0; row < rows.length; row++) {
    const record = rows[row];
    const field = firstFields[record] + position;
    if (field < firstFields[record + 1]) {
      const start = fieldStarts[field];
      const end = fieldEnds[field];
      starts[row] = start;
      ends[row] = end;
      if (end - start > maxLength || !nullTest.isNull(records, field)) continue;
    }
    starts[row] = ends[row] = 0;
    nulls[row] = 1;
    nullCount++;
  }
  return nullCount;
}

function offsetsOf({ starts, ends }: Spans): Int32Array {
  const offsets = arena.allocate(Int32Array, starts.length + 1);
  for (let row = 0, end = 0; row < starts.length; row++) {
    end += ends[row] - starts[row];
    offsets[row + 1] = end;
  }
  return offsets;
}

/** Undefined unless all values are 32-bit integers. */
function narrowed(values: Float64Array): Int32Array | undefined {
  const narrow = arena.allocate(Int32Array, values.length);
  for (let row = 0; row < values.length; row++) {
    const value = values[row] | 0;
    if (value !== values[row]) return undefined;
    narrow[row] = value;
  }
  return narrow;
}

function nextNaN(values: Float64Array, row: number): number {
  while (row < values.length && !Number.isNaN(values[row])) row++;
  return row;
}

export class ColumnReader {
  readonly #parse: TextParser;
  readonly #nullTest: NullTest;
  readonly #shortcut?: Shortcut;

  /** `position` is the field's place in a row. */
  constructor(
    readonly type: DataType,
    readonly position: number,
    options: Options,
    spelling: Spelling | undefined,
    expiry: Expiry | undefined,
  ) {
    this.#parse = textParser(type, options, spelling, expiry);
    this.#nullTest = new NullTest(options);
    this.#shortcut = shortcutFor(type, options, spelling);
  }

  /** A field that is not a value of the type gives NULL, and its row is added to `invalid`. */
  read({ records, rows }: Rows, invalid: number[]): FlatVector {
    return withScratch(() => {
      const starts = scratch.allocate(Int32Array, rows.length);
      const ends = scratch.allocate(Int32Array, rows.length);
      const spans = { bytes: records.bytes, starts, ends };
      const nulls = arena.allocate(Uint8Array, rows.length);
      const nullCount = findSpans(records, rows, this.position, this.#nullTest, spans, nulls);
      if (isText(this.type)) {
        const offsets = offsetsOf(spans);
        return textVector(offsets, packText(records.bytes, starts, offsets, arena), nullCount > 0 ? nulls : null);
      }
      const parse = (row: number): Value => {
        const text = nulls[row] ? '' : records.textBetween(starts[row], ends[row]);
        if (text.trim() === '') return null;
        const value = this.#parse(text);
        if (value === null) invalid.push(row);
        return value;
      };
      const parseAll = () => Array.from(rows, (_, row) => parse(row));
      return this.#numberColumn(spans, nulls, parse) ?? vectorOf(parseAll(), this.type);
    });
  }

  /** Undefined if the type has no shortcut, or a value needs the wide lane. */
  #numberColumn(spans: Spans, nulls: Uint8Array, parse: (row: number) => Value): FlatVector | undefined {
    if (!this.#shortcut) return undefined;
    const values = scratch.allocate(Float64Array, nulls.length);
    this.#shortcut(spans, values);
    let hasNull = false;
    for (let row = nextNaN(values, 0); row < values.length; row = nextNaN(values, row + 1)) {
      const value = parse(row);
      values[row] = Number(value);
      if (isBigValued(this.type) && !Number.isSafeInteger(values[row])) return undefined;
      if (value === null) nulls[row] = 1;
      hasNull ||= value === null;
    }
    const narrow = this.type.kind === 'double' ? undefined : narrowed(values);
    return numberVector(narrow ?? copyArray(values, arena), hasNull ? nulls : null);
  }
}
