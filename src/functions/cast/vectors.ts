// Casts on vectors, for what inline code cannot hold: wide numbers, and nested values on their way to text.

import { scratch } from '../../columnar/allocator.js';
import type { Room } from '../../columnar/room.js';
import { nullsOf, rowsInBase, viewOf } from '../../columnar/select.js';
import { TextBuilder } from '../../columnar/text-builder.js';
import { readerOf } from '../../columnar/values.js';
import type { FlatVector, ListVector, StructVector, TextVector, Vector } from '../../columnar/vector.js';
import { baseOf, indexesOf, limbsOf, numberVector } from '../../columnar/vector.js';
import { newWideVector, POWERS_OF_TEN, wideOperand } from '../../columnar/wide-numbers.js';
import type { TimeZone } from '../../core/time-zone.js';
import type { DataType } from '../../core/types.js';
import { childTypes, isExactNumeric, isNested, sameType } from '../../core/types.js';
import { formatValue } from '../../core/value-text.js';
import type { BoundCall, VectorImplementation } from '../definition.js';
import { checkedWide, FAILED_LIMB, scaleOf, wideRescaling } from '../operators/wide-arithmetic.js';
import { readWideDecimal, wideToDouble, writeDecimal, writeDouble, writeWideDecimal } from './number-text.js';

/** Writes the value of a row, which is not NULL. */
export type ValueWriter = (out: TextBuilder, row: number) => void;

/** Writes values that are not nested as a cast to STRING does. It takes rows of the base, as the other writers do. */
export function scalarWriterOf(base: FlatVector, type: DataType, zone: TimeZone): ValueWriter {
  const scale = scaleOf(type);
  if (base.form === 'text' && type.kind === 'string') {
    const view = viewOf(base.bytes);
    const { offsets } = base;
    return (out, row) => out.append(view, offsets[row], offsets[row + 1]);
  }
  if (base.form === 'wide' && isExactNumeric(type)) {
    const limbs = limbsOf(base);
    return (out, row) => writeWideDecimal(out, limbs, row * 4, scale);
  }
  if (base.form === 'number' && (isExactNumeric(type) || type.kind === 'double')) {
    const { values } = base;
    return type.kind === 'double'
      ? (out, row) => writeDouble(out, values[row])
      : (out, row) => writeDecimal(out, values[row], scale);
  }
  const read = readerOf(base, type, 0);
  return (out, row) => out.appendString(formatValue(read(row), type, zone));
}

/** Makes a writer for the rows of a vector from one for the rows of its base. A NULL is written as `null`. */
export function writerOfRows(vector: Vector, write: ValueWriter): ValueWriter {
  const { nulls } = baseOf(vector);
  const rows = indexesOf(vector);
  if (!nulls && !rows) return write;
  return (out, row) => {
    const place = rows ? rows[row] : row;
    if (nulls?.[place]) out.appendString('null');
    else write(out, place);
  };
}

/** `marks` are the characters that open and close a list, and then what goes between its elements. */
export function listWriter({ offsets }: ListVector, writeElement: ValueWriter, marks: string): ValueWriter {
  const separator = marks.slice(2);
  return (out, row) => {
    out.appendByte(marks.charCodeAt(0));
    for (let at = offsets[row]; at < offsets[row + 1]; at++) {
      if (at > offsets[row]) out.appendString(separator);
      writeElement(out, at);
    }
    out.appendByte(marks.charCodeAt(1));
  };
}

export function joinedWriter(
  writers: readonly ValueWriter[],
  before: string,
  between: string,
  after: string,
): ValueWriter {
  return (out, row) => {
    out.appendString(before);
    for (let i = 0; i < writers.length; i++) {
      if (i > 0) out.appendString(between);
      writers[i](out, row);
    }
    out.appendString(after);
  };
}

function textWriterOf(base: FlatVector, type: DataType, zone: TimeZone): ValueWriter {
  if (!isNested(type)) return scalarWriterOf(base, type, zone);
  const types = childTypes(type);
  const writerOf = (child: Vector, i: number) => writerOfRows(child, textWriterOf(baseOf(child), types[i], zone));
  if (base.form === 'struct') return joinedWriter(base.fields.map(writerOf), '{', ', ', '}');
  const lists = base as ListVector;
  if (type.kind === 'array') return listWriter(lists, writerOf(lists.elements, 0), '[], ');
  const writeEntry = joinedWriter((baseOf(lists.elements) as StructVector).fields.map(writerOf), '', ' -> ', '');
  return listWriter(lists, writerOfRows(lists.elements, writeEntry), '{}, ');
}

/** The text that `write` gives for each row, by its place in the base. */
export function writtenTexts(vector: Vector, write: ValueWriter, room: Room): TextVector {
  const nulls = nullsOf(vector);
  const rows = rowsInBase(vector);
  const out = new TextBuilder(room, rows.length);
  for (let row = 0; row < rows.length; row++) {
    if (!nulls?.[row]) write(out, rows[row]);
    out.endValue();
  }
  return out.finish(nulls);
}

const wideDoubles =
  (scale: number): VectorImplementation =>
  ([vector], rowCount, context) => {
    const { limbs, step } = wideOperand(vector);
    const nulls = nullsOf(vector);
    const values = scratch.allocate(Float64Array, rowCount);
    for (let row = 0; row < rowCount; row++) {
      values[row] = wideToDouble(limbs, row * step * 4, scale);
      if (Number.isNaN(values[row])) context.leave(row);
    }
    return numberVector(values, nulls);
  };

const readWideNumbers =
  (type: DataType): VectorImplementation =>
  ([texts], rowCount, context) => {
    const { bytes, offsets } = baseOf(texts) as TextVector;
    const view = viewOf(bytes);
    const rows = rowsInBase(texts);
    const numbers = newWideVector(rowCount, nullsOf(texts));
    const limbs = limbsOf(numbers);
    const scale = scaleOf(type);
    for (let row = 0; row < rowCount; row++) {
      const number = readWideDecimal(view, offsets[rows[row]], offsets[rows[row] + 1], scale, type.kind === 'decimal');
      if (!number?.store(limbs, row * 4)) limbs[row * 4 + 3] = FAILED_LIMB;
    }
    return checkedWide(numbers, type, context);
  };

const isLong = ({ kind }: DataType) => kind === 'bigint' || kind === 'decimal';

export function castOnVectors(call: BoundCall): VectorImplementation | undefined {
  const { type: to, zone } = call;
  const from = call.args[0].type;
  if (sameType(from, to)) return ([vector]) => vector;
  if (to.kind === 'string' && (isLong(from) || isNested(from)))
    return ([vector], _, context) => writtenTexts(vector, textWriterOf(baseOf(vector), from, zone), context);
  if (from.kind === 'string') return isLong(to) ? readWideNumbers(to) : undefined;
  if (!isExactNumeric(from)) return undefined;
  if (to.kind === 'double') return scaleOf(from) < POWERS_OF_TEN.length ? wideDoubles(scaleOf(from)) : undefined;
  return to.kind === 'decimal' || (to.kind === 'bigint' && scaleOf(from) === 0) ? wideRescaling(call) : undefined;
}
