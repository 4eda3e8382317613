// Inline code for casts between numbers, text and times.

import { POWERS_OF_TEN } from '../../columnar/wide-numbers.js';
import type { Code } from '../../core/code.js';
import { FALSE, integer, js } from '../../core/code.js';
import type { TimeZone } from '../../core/time-zone.js';
import type { DataType } from '../../core/types.js';
import { isDatetime, isFloating, isIntegral, isNumeric, isTimestamp, sameType } from '../../core/types.js';
import type { Emitter, Operand } from '../code.js';
import { emitCall, emitConstantText, emitWritten, safeInteger } from '../code.js';
import { readDate, readTimestamp, writeDate, writeTimestamp } from '../datetime/iso-text.js';
import { emitDay, emitInstant, emitLocal, emitMidnight } from '../datetime/narrow.js';
import { clockOf } from '../datetime/parameters.js';
import type { BoundCall, ScalarOverload } from '../definition.js';
import { scaleOf } from '../operators/wide-arithmetic.js';
import { emitInRange, emitRescale, scaledAndRounded } from '../ranges.js';
import { isUtf8Range } from '../string/bytes.js';
import { readDecimal, readDouble, readInteger, writeDecimal, writeDouble, writeInteger } from './number-text.js';
import { castNeverFails } from './rules.js';

const MAX_EXACT_SCALE = 22;
const powerOfTen = (exponent: number, { constant }: Emitter) =>
  exponent <= 15 ? integer(10 ** exponent) : constant(POWERS_OF_TEN[exponent]);

function toText(operand: Operand, from: DataType, zone: TimeZone, emitter: Emitter): Operand | undefined {
  if (isIntegral(from)) return emitWritten(emitter, writeInteger, operand, js`1`);
  if (isTimestamp(from))
    return emitWritten(emitter, writeTimestamp, emitLocal(operand.value, clockOf(from, zone), emitter));
  switch (from.kind) {
    case 'decimal':
      return emitWritten(emitter, writeDecimal, operand, integer(from.scale));
    case 'double':
      return emitWritten(emitter, writeDouble, operand);
    case 'date':
      return emitWritten(emitter, writeDate, operand);
    case 'binary':
      emitter.require(emitCall(emitter, isUtf8Range, operand));
      return operand;
    case 'boolean': {
      const { value } = emitConstantText('falsetrue', emitter);
      return { value, range: [js`(${operand.value} ? 5 : 0)`, js`(${operand.value} ? 9 : 5)`] };
    }
    default:
      return undefined;
  }
}

function fromText(text: Operand, { type: to, zone }: BoundCall, isLenient: boolean, emitter: Emitter) {
  function read(reader: unknown, ...settings: Code[]): Code {
    const value = emitter.local(emitCall(emitter, reader, text, ...settings));
    if (isLenient) emitter.nullIf(js`${value} === Infinity`);
    emitter.require(js`Math.abs(${value}) < Infinity`);
    return value;
  }
  if (isIntegral(to)) return emitInRange(read(readInteger), to, emitter);
  switch (to.kind) {
    case 'binary':
      return text;
    case 'double':
      return read(readDouble);
    case 'decimal':
      return to.scale > MAX_EXACT_SCALE ? undefined : emitInRange(read(readDecimal, integer(to.scale)), to, emitter);
    case 'date':
      return read(readDate);
    case 'timestamp':
      return read(readTimestamp, emitter.constant(zone));
    case 'timestamp_ntz':
      return read(readTimestamp, js`undefined`);
    default:
      return undefined;
  }
}

function fromFloating(value: Code, to: DataType, emitter: Emitter): Code | undefined {
  if (isFloating(to)) return to.kind === 'double' ? value : js`Math.fround(${value})`;
  if (to.kind !== 'decimal') return emitInRange(js`Math.trunc(${value}) + 0`, to, emitter);
  if (to.scale > MAX_EXACT_SCALE) return undefined;
  return emitInRange(emitCall(emitter, scaledAndRounded, value, powerOfTen(to.scale, emitter), FALSE), to, emitter);
}

function fromExact(value: Code, from: DataType, to: DataType, emitter: Emitter): Code | undefined {
  const scale = scaleOf(from);
  if (scale > MAX_EXACT_SCALE) return undefined;
  // Adding 0 turns the -0 of an integer product into 0.
  if (to.kind === 'double') return js`${value} / ${powerOfTen(scale, emitter)} + 0`;
  if (to.kind === 'float') return scale === 0 ? js`Math.fround(${value} + 0)` : undefined;
  const converted =
    to.kind === 'decimal' || scale === 0
      ? emitRescale(value, scale, scaleOf(to), emitter)
      : js`Math.trunc(${safeInteger(value, emitter, 2 ** 52)} / ${powerOfTen(scale, emitter)})`;
  return converted && (castNeverFails(from, to) ? converted : emitInRange(converted, to, emitter));
}

function fromDatetime(value: Code, from: DataType, to: DataType, zone: TimeZone, emitter: Emitter): Code | undefined {
  if (from.kind === 'date') return emitMidnight(value, clockOf(to, zone), emitter);
  if (to.kind === 'date') return emitDay(value, clockOf(from, zone), emitter);
  if (to.kind === 'timestamp_ntz') return emitLocal(value, zone, emitter);
  if (to.kind === 'timestamp') return emitInstant(value, zone, emitter);
  if (to.kind === 'double') return js`${value} / 1e6 + 0`;
  return isIntegral(to) ? emitInRange(js`Math.floor(${value} / 1e6)`, to, emitter) : undefined;
}

export const castEmitter =
  (isLenient: boolean): ScalarOverload['emit'] =>
  ([operand], emitter, call) => {
    const { value } = operand;
    const { type: to, zone } = call;
    const from = call.args[0].type;
    if (sameType(from, to)) return operand;
    if (to.kind === 'string') return toText(operand, from, zone, emitter);
    if (from.kind === 'string') return fromText(operand, call, isLenient, emitter);
    if (isDatetime(from)) return fromDatetime(value, from, to, zone, emitter);
    if (from.kind === 'boolean') return isNumeric(to) ? fromExact(js`(${value} | 0)`, from, to, emitter) : undefined;
    if (!isNumeric(from)) return undefined;
    if (to.kind === 'boolean') return js`${value} !== 0`;
    if (to.kind === 'timestamp') return isIntegral(from) ? safeInteger(js`${value} * 1e6`, emitter) : undefined;
    if (!isNumeric(to)) return undefined;
    return isFloating(from) ? fromFloating(value, to, emitter) : fromExact(value, from, to, emitter);
  };
