// `from_json` and `to_json` on vectors. A document that does not quite fit its schema is left to the exact tier.

import { scratch } from '../../columnar/allocator.js';
import { concatFlat } from '../../columnar/concat.js';
import { interleave } from '../../columnar/interleave.js';
import { newOffsets, newPicks, ownersOf } from '../../columnar/lists.js';
import { bit } from '../../columnar/loops.js';
import { flaggedRows, newFlags, unlessEmpty } from '../../columnar/null-flags.js';
import { pick, sequence, viewOf } from '../../columnar/select.js';
import { stringAt, TextBuilder, viewOfText } from '../../columnar/text-builder.js';
import { readerOf, vectorOf } from '../../columnar/values.js';
import type { FlatVector, ListVector, NumberLane, StructVector, TextVector, Vector } from '../../columnar/vector.js';
import { baseOf, indexesOf, listVector, numberVector, structVector } from '../../columnar/vector.js';
import { POWERS_OF_TEN } from '../../columnar/wide-numbers.js';
import { BYTES_PER_ELEMENT, guardHeap } from '../../core/heap-guard.js';
import type { DataType, IntegralKind, StructType } from '../../core/types.js';
import {
  childTypes,
  containsType,
  INTEGRAL_BITS,
  isBigValued,
  isDatetime,
  isFloating,
  isIntegral,
  isNumberLike,
} from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { readDecimal, readDouble, UNUSUAL, writeDouble } from '../cast/number-text.js';
import type { ValueWriter } from '../cast/vectors.js';
import { joinedWriter, listWriter, scalarWriterOf, writerOfRows } from '../cast/vectors.js';
import { entryLists } from '../collection/sets.js';
import { readDate, readTimestamp } from '../datetime/iso-text.js';
import { clockOf } from '../datetime/parameters.js';
import { PatternWriter } from '../datetime/pattern-writer.js';
import type { VectorContext, VectorImplementation } from '../definition.js';
import { scaleOf } from '../operators/wide-arithmetic.js';
import type { JsonTape } from './json-tape.js';
import { JsonRows } from './json-tape.js';
import { quoteJson } from './json-text.js';
import {
  ARRAY,
  FALSE_WORD,
  NO_TOKEN,
  NULL_WORD,
  OBJECT,
  PLAIN_STRING,
  REAL_NUMBER,
  skipPlainText,
  TOKEN_WORDS,
  TRUE_WORD,
  WHOLE_NUMBER,
} from './json-tokens.js';
import { jsonWriter, scalarConverter } from './json-values.js';
import type { RecordOptions } from './record-options.js';
import { PATTERN_OPTIONS, WRITTEN_PATTERNS } from './record-options.js';

/** So few documents keep their tokens in the processor's cache while each column is taken from them. */
const ROWS_PER_ROUND = 1024;

/** A token, or NO_TOKEN for NULL, for each value of a column, and the row that it is part of. */
type Tokens = Readonly<{ tokens: Int32Array; rows: Int32Array }>;
/** `misfits` flags the rows that are left. */
type Round = Readonly<{ tape: JsonTape; misfits: Uint8Array; context: VectorContext }>;
type ColumnReader = (values: Tokens, round: Round) => Vector;

/** Flags the NULLs, and those of another kind than `kind` if that is given, whose rows do not fit. */
function absentFlags({ tokens, rows }: Tokens, { tape, misfits }: Round, kind?: number): Uint8Array {
  const flags = newFlags(tokens.length);
  for (let i = 0; i < tokens.length; i++) {
    if (tokens[i] === NO_TOKEN || tape.kindOf(tokens[i]) === NULL_WORD) flags[i] = 1;
    else if (kind !== undefined && tape.kindOf(tokens[i]) !== kind) flags[i] = misfits[rows[i]] = 1;
  }
  return flags;
}

const readStrings: ColumnReader = (values, round) => {
  const { tokens } = values;
  const nulls = absentFlags(values, round);
  const out = new TextBuilder(round.context, tokens.length);
  for (let i = 0; i < tokens.length; i++) {
    if (nulls[i] === 0) round.tape.writeUnquoted(out, tokens[i]);
    out.endValue();
  }
  return out.finish(unlessEmpty(nulls));
};

/** Gives a value of the narrow lane, or one that is not finite if the token is not in the usual form of the type. */
type NarrowReader = (kind: number, text: DataView, start: number, end: number) => number;

function narrowReaderOf(type: DataType, options: RecordOptions): NarrowReader {
  const isNumber = (kind: number) => kind === WHOLE_NUMBER || kind === REAL_NUMBER;
  if (isIntegral(type) || (type.kind === 'decimal' && type.scale < POWERS_OF_TEN.length)) {
    const bound = type.kind === 'decimal' ? 10 ** type.precision : 2 ** (INTEGRAL_BITS[type.kind as IntegralKind] - 1);
    const scale = scaleOf(type);
    return (kind, text, start, end) => {
      const fits = type.kind === 'decimal' ? isNumber(kind) : kind === WHOLE_NUMBER;
      const value = fits ? readDecimal(text, start, end, scale) : UNUSUAL;
      return Math.abs(value) < bound ? value : UNUSUAL;
    };
  }
  if (type.kind === 'double')
    return (kind, text, start, end) => (isNumber(kind) ? readDouble(text, start, end) : UNUSUAL);
  if (type.kind === 'boolean') return (kind) => (kind === TRUE_WORD ? 1 : kind === FALSE_WORD ? 0 : UNUSUAL);
  if ((type.kind !== 'date' && type.kind !== 'timestamp') || options.text(PATTERN_OPTIONS[type.kind]) !== undefined)
    return () => UNUSUAL;
  const read = type.kind === 'date' ? readDate : readTimestamp;
  return (kind, text, start, end) => (kind === PLAIN_STRING ? read(text, start, end, options.zone) : UNUSUAL);
}

/** Values that are not in the usual form of their type go through the exact tier's converter, one by one. */
function scalarReader(type: DataType, options: RecordOptions): ColumnReader {
  const readNarrow = narrowReaderOf(type, options);
  const convert = scalarConverter(type, options);
  const lane = type.kind === 'boolean' ? Uint8Array : isBigValued(type) || isFloating(type) ? Float64Array : Int32Array;
  return (values, round) => {
    const { tokens, rows } = values;
    const { tape, misfits } = round;
    const nulls = absentFlags(values, round);
    const numbers = scratch.allocate<NumberLane>(lane, tokens.length).fill(0);
    const otherPlaces: number[] = [];
    const others: Value[] = [];
    for (let i = 0; i < tokens.length; i++) {
      if (nulls[i] === 1) continue;
      const token = tokens[i];
      const number = readNarrow(tape.kindOf(token), tape.text, tape.startOf(token), tape.endOf(token));
      if (Number.isFinite(number)) {
        numbers[i] = number;
        continue;
      }
      const other = tape.kindOf(token) > ARRAY ? convert(tape.scalarOf(token)) : undefined;
      if (other === undefined) misfits[rows[i]] = 1;
      guardHeap(BYTES_PER_ELEMENT);
      otherPlaces.push(i);
      others.push(other ?? null);
    }
    const rest = { rows: Int32Array.from(otherPlaces), values: vectorOf(others, type) };
    const parts = isNumberLike(type) ? [{ values: numberVector(numbers, unlessEmpty(nulls)) }, rest] : [rest];
    return interleave(parts, tokens.length, type);
  };
}

function structReader({ fields }: StructType, options: RecordOptions): ColumnReader {
  const names = fields.map(({ name }) => viewOfText(name));
  const readers = fields.map(({ type }) => columnReader(type, options));
  return (values, round) => {
    const { tokens, rows } = values;
    const { tape, misfits } = round;
    const nulls = absentFlags(values, round, OBJECT);
    const columns = names.map((name, field) => {
      const members = newPicks(tokens.length, round.context);
      for (let i = 0; i < tokens.length; i++) {
        members[i] = nulls[i] === 1 ? NO_TOKEN : tape.member(tokens[i], name);
        if (members[i] !== NO_TOKEN && tape.member(tokens[i], name, tape.after(members[i])) !== NO_TOKEN)
          misfits[rows[i]] = 1;
      }
      return readers[field]({ tokens: members, rows }, round);
    });
    return structVector(tokens.length, columns, unlessEmpty(nulls));
  };
}

/** The elements of arrays, or the values of objects. */
function partsOf(values: Tokens, round: Round, kind: number) {
  const { tokens, rows } = values;
  const { tape, context } = round;
  const nulls = absentFlags(values, round, kind);
  const nameWords = kind === OBJECT ? TOKEN_WORDS : 0;
  const offsets = newOffsets(tokens.length);
  const parts = scratch.allocate(Int32Array, tape.size / TOKEN_WORDS);
  let count = 0;
  for (let i = 0; i < tokens.length; i++) {
    if (nulls[i] === 0)
      for (let part = tokens[i] + TOKEN_WORDS; part < tape.after(tokens[i]); part = tape.after(part + nameWords))
        parts[count++] = part + nameWords;
    offsets[i + 1] = count;
  }
  const owners = pick(rows, ownersOf(offsets, context), scratch);
  return { offsets, nulls: unlessEmpty(nulls), parts: { tokens: parts.subarray(0, count), rows: owners } };
}

function columnReader(type: DataType, options: RecordOptions): ColumnReader {
  if (type.kind === 'struct') return structReader(type, options);
  if (type.kind !== 'array' && type.kind !== 'map')
    return type.kind === 'string' ? readStrings : scalarReader(type, options);
  const readParts = columnReader(type.kind === 'array' ? type.element : type.value, options);
  return (values, round) => {
    const { offsets, nulls, parts } = partsOf(values, round, type.kind === 'array' ? ARRAY : OBJECT);
    if (type.kind === 'array') return listVector(offsets, readParts(parts, round), nulls);
    const keys = readStrings({ tokens: parts.tokens.map((value) => value - TOKEN_WORDS), rows: parts.rows }, round);
    return entryLists({ offsets, nulls }, keys, readParts(parts, round));
  };
}

const repeatsNames = (type: DataType) =>
  type.kind === 'struct' && new Set(type.fields.map(({ name }) => name)).size < type.fields.length;

export function jsonColumns(type: DataType, options: RecordOptions): VectorImplementation | undefined {
  if (options.corruptField(type) >= 0 || containsType(type, repeatsNames)) return undefined;
  const read = columnReader(type, options);
  return ([texts], rowCount, context) => {
    const documents = new JsonRows(texts, context);
    const { tape, nulls } = documents;
    const misfits = newFlags(rowCount);
    const parts: Vector[] = [];
    for (let first = 0; first < rowCount; first += ROWS_PER_ROUND) {
      const rows = sequence(first, Math.min(ROWS_PER_ROUND, rowCount - first), scratch);
      tape.size = 0;
      const tokens = scratch.allocate(Int32Array, rows.length);
      for (let i = 0; i < rows.length; i++) {
        tokens[i] = documents.add(first + i);
        misfits[first + i] = bit(tokens[i] === NO_TOKEN && !nulls?.[first + i]);
      }
      parts.push(read({ tokens, rows }, { tape, misfits, context }));
    }
    for (const row of flaggedRows(misfits, 1)) context.leave(row);
    return parts.length === 1 ? parts[0] : concatFlat(parts, scratch);
  };
}

const QUOTE = 0x22;

function stringWriter({ bytes, offsets }: TextVector): ValueWriter {
  const view = viewOf(bytes);
  return (out, row) => {
    const start = offsets[row];
    const end = offsets[row + 1];
    if (skipPlainText(view, start, end) < end) return out.appendString(quoteJson(stringAt(view, start, end)));
    out.appendByte(QUOTE);
    out.append(view, start, end);
    out.appendByte(QUOTE);
  };
}

function objectWriter(structs: StructVector, { fields }: StructType, options: RecordOptions): ValueWriter {
  const skipsNulls = options.flag('ignoreNullFields', true);
  const members = fields.map(({ name, type }, i) => {
    const vector = structs.fields[i];
    const key = viewOfText(`,${quoteJson(name)}:`);
    const nulls = skipsNulls ? baseOf(vector).nulls : null;
    return { key, nulls, rows: indexesOf(vector), write: childWriter(vector, type, options) };
  });
  return (out, row) => {
    out.appendString('{');
    let keyStart = 1;
    for (const { key, nulls, rows, write } of members) {
      if (nulls?.[rows ? rows[row] : row]) continue;
      out.append(key, keyStart, key.byteLength);
      write(out, row);
      keyStart = 0;
    }
    out.appendString('}');
  };
}

const childWriter = (vector: Vector, type: DataType, options: RecordOptions) =>
  writerOfRows(vector, compactJsonWriter(baseOf(vector), type, options));

/** Writes rows of a base as `jsonWriter` does without indentation. */
export function compactJsonWriter(base: FlatVector, type: DataType, options: RecordOptions): ValueWriter {
  if (type.kind === 'string') return stringWriter(base as TextVector);
  if (isIntegral(type)) return scalarWriterOf(base, type, options.zone);
  if (type.kind === 'struct') return objectWriter(base as StructVector, type, options);
  const lists = base as ListVector;
  if (type.kind === 'array') return listWriter(lists, childWriter(lists.elements, type.element, options), '[],');
  if (type.kind === 'map' && type.key.kind === 'string') {
    const { fields } = baseOf(lists.elements) as StructVector;
    const writers = childTypes(type).map((child, i) => childWriter(fields[i], child, options));
    return listWriter(lists, writerOfRows(lists.elements, joinedWriter(writers, '', ':', '')), '{},');
  }
  const read = readerOf(base, type, 0);
  const write = jsonWriter(type, options);
  const exactly: ValueWriter = (out, row) => out.appendString(write(read(row), ''));
  if (base.form !== 'number') return exactly;
  const { values } = base;
  if (type.kind === 'double')
    return (out, row) => (Number.isFinite(values[row]) ? writeDouble(out, values[row]) : exactly(out, row));
  // Only a decimal with more places can be small enough to get an exponent.
  if (type.kind === 'decimal' && type.scale <= 6) return scalarWriterOf(base, type, options.zone);
  const isDefault = isDatetime(type) && options.text(PATTERN_OPTIONS[type.kind]) === undefined;
  if (!isDefault || type.kind === 'date') return exactly;
  const writer = PatternWriter.of(`'"'${WRITTEN_PATTERNS[type.kind]}'"'`, clockOf(type, options.zone))!;
  return (out, row) => {
    const seconds = Math.floor(values[row] / 1e6);
    writer.write(out, seconds, values[row] - seconds * 1e6);
  };
}
