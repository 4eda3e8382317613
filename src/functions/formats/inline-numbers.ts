// Inline code for the usual ways to format a number: `format_number` with places, `format_string`, and the templates of
// `to_char` and `to_number` that have no sign.

import { bit } from '../../columnar/loops.js';
import type { TextBuilder } from '../../columnar/text-builder.js';
import { POWERS_OF_TEN } from '../../columnar/wide-numbers.js';
import type { Code } from '../../core/code.js';
import { FALSE, integer, js, TRUE } from '../../core/code.js';
import type { DataType } from '../../core/types.js';
import { isFloating, isIntegral } from '../../core/types.js';
import { productError, writeDecimal, writeDigits, writeInteger } from '../cast/number-text.js';
import type { Emitter, Operand } from '../code.js';
import { emitCall, emitConstantText, emitWritten, safeInteger, textArguments, textIn } from '../code.js';
import type { ScalarOverload } from '../definition.js';
import { scaleOf } from '../operators/wide-arithmetic.js';
import { scaledAndRounded } from '../ranges.js';
import { findByte, isAsciiRange, isDigit } from '../string/bytes.js';
import type { Template } from './number-template.js';

const SPACE = 0x20;
const ZERO = 0x30;
const COMMA = 0x2c;
const POINT = 0x2e;
const MINUS = 0x2d;
const DOLLAR = 0x24;
const MAX_PLACES = 12;
const MAX_WIDTH = 1024;

/** Writes the size of a decimal, with a comma between each three digits of its whole part. */
function writeGrouped(out: TextBuilder, isNegative: boolean, size: number, places: number): void {
  if (isNegative) out.appendByte(MINUS);
  let rest = Math.floor(size / POWERS_OF_TEN[places]);
  const fraction = size - rest * POWERS_OF_TEN[places];
  let unit = 1;
  while (rest >= unit * 1000) unit *= 1000;
  for (let width = 1; unit >= 1; unit /= 1000, width = 3) {
    const group = Math.floor(rest / unit);
    writeInteger(out, group, width);
    rest -= group * unit;
    if (unit > 1) out.appendByte(COMMA);
  }
  if (places === 0) return;
  out.appendByte(POINT);
  writeDigits(out, fraction, places);
}

/** Like `scaledAndRounded`, but what prints as a half goes to the side of it on which the double really lies. */
function roundedByExactValue(size: number, factor: number): number {
  const above = scaledAndRounded(size, factor, false);
  if (size !== (above - 0.5) / factor) return above;
  const excess = size * factor - (above - 0.5) + productError(size, factor);
  return above - bit(excess < 0 || (excess === 0 && above % 2 === 1));
}

const isNegativeDouble = (value: Code) => js`(${value} < 0 || 1 / ${value} < 0)`;

export const emitGrouped: ScalarOverload['emit'] = (
  [{ value }],
  emitter,
  { args: [{ type }, { constant: places }] },
) => {
  if (typeof places !== 'number' || places < 0 || places > MAX_PLACES || scaleOf(type) > MAX_PLACES) return undefined;
  const factor = integer(10 ** places);
  if (isFloating(type)) {
    const size = safeInteger(emitCall(emitter, roundedByExactValue, js`Math.abs(${value})`, factor), emitter);
    return emitWritten(emitter, writeGrouped, isNegativeDouble(value), size, integer(places));
  }
  // A decimal of up to fourteen digits prints as itself when it is a double.
  const exact = js`${safeInteger(js`Math.abs(${value})`, emitter, 1e14)} / ${integer(10 ** scaleOf(type))}`;
  const size = safeInteger(emitCall(emitter, scaledAndRounded, exact, factor, TRUE), emitter);
  return emitWritten(emitter, writeGrouped, js`${value} < 0`, size, integer(places));
};

/** Fills what was written from `start` on up to a width: with spaces after it if that is negative, and else before it. */
function pad(out: TextBuilder, start: number, width: number, filler: number): void {
  const missing = Math.abs(width) - (out.size - start);
  if (missing <= 0) return;
  const view = out.reserve(missing);
  const first = width < 0 ? out.size : start + bit(filler === ZERO && view.getUint8(start) === MINUS);
  for (let at = out.size - 1; at >= first; at--) view.setUint8(at + missing, view.getUint8(at));
  for (let at = first; at < first + missing; at++) view.setUint8(at, filler);
  out.size += missing;
}

/** The statement that writes one argument, or undefined. */
function emitConverted(
  out: Code,
  operand: Operand,
  type: DataType,
  letter: string,
  precision: string | undefined,
  emitter: Emitter,
) {
  if (letter === 's' && type.kind === 'string' && precision === undefined)
    return js`${out}.append(${textArguments(operand)});`;
  if (letter !== 'f' && isIntegral(type) && precision === undefined)
    return js`${emitCall(emitter, writeInteger, out, operand)};`;
  const places = Number(precision ?? 6);
  if (letter !== 'f' || !isFloating(type) || places > MAX_PLACES) return undefined;
  const rounded = emitCall(emitter, scaledAndRounded, js`Math.abs(${operand.value})`, integer(10 ** places), FALSE);
  const size = safeInteger(rounded, emitter);
  return js`if (${isNegativeDouble(operand.value)}) ${out}.appendByte(${integer(MINUS)});
    ${emitCall(emitter, writeDecimal, out, size, integer(places))};`;
}

/** For a constant template with only `%s`, `%d` and `%f`. Rows with a NULL are left. */
export const emitTemplate: ScalarOverload['emitWithNulls'] = ([, ...operands], emitter, { args }) => {
  const template = args[0].constant;
  if (typeof template !== 'string') return undefined;
  const out = emitter.textBuilder();
  let next = 0;
  for (const [token, flag, width, precision, letter] of template.matchAll(
    /[^%]+|%%|%(?:([-0]?)([1-9]\d*))?(?:\.(\d+))?([sdf])|%/g,
  )) {
    if (token === '%' || (letter && (next === operands.length || Number(width) > MAX_WIDTH))) return undefined;
    if (!letter) {
      emitter.run(js`${out}.append(${textArguments(emitConstantText(token === '%%' ? '%' : token, emitter))});`);
      continue;
    }
    const operand = operands[next++];
    emitter.require(js`!${operand.isNull}`);
    // Widths count UTF-16 units.
    if (width && operand.range) emitter.require(emitCall(emitter, isAsciiRange, operand));
    const start = emitter.local(js`${out}.size`);
    const statement = emitConverted(out, operand, args[next].type, letter, precision, emitter);
    if (!statement || (flag === '0' && letter === 's')) return undefined;
    emitter.run(statement);
    const signedWidth = emitter.constant(Number(width ?? 0) * (flag === '-' ? -1 : 1));
    if (width)
      emitter.run(js`${emitCall(emitter, pad, out, start, signedWidth, integer(flag === '0' ? ZERO : SPACE))};`);
  }
  return { ...textIn(out, emitter), isNull: FALSE };
};

/** A template without a sign. In `whole`, each place has a comma, a 0 if it must have a digit, or else a space. */
type PlainTemplate = Readonly<{ hasDollar: boolean; whole: Uint8Array; wholeDigits: number; places: number }>;

function plainTemplateOf({ tokens, type }: Template): PlainTemplate | undefined {
  const [, dollar, digits] = /^(\$?)([09,]+)(?:\.[09]+)?$/.exec(tokens.join('')) ?? [];
  if (!digits || type.precision > MAX_PLACES) return undefined;
  const whole = digits.replace(/[09]+/g, (group) => (group[0] === '0' ? '0' : ' ').repeat(group.length));
  return {
    hasDollar: dollar !== '',
    whole: new TextEncoder().encode(whole),
    wholeDigits: type.precision - type.scale,
    places: type.scale,
  };
}

function writeByTemplate(out: TextBuilder, size: number, { hasDollar, whole, places }: PlainTemplate): void {
  if (hasDollar) out.appendByte(DOLLAR);
  const view = out.reserve(whole.length);
  const start = out.size;
  let rest = Math.floor(size / POWERS_OF_TEN[places]);
  const fraction = size - rest * POWERS_OF_TEN[places];
  for (let i = whole.length - 1; i >= 0; i--) {
    if (whole[i] === COMMA) continue;
    const tens = Math.floor(rest / 10);
    const isShown = rest > 0 || (places > 0 && i === whole.length - 1);
    view.setUint8(start + i, isShown ? ZERO + rest - tens * 10 : whole[i]);
    rest = tens;
  }
  for (let i = 1; i < whole.length; i++)
    if (whole[i] === COMMA) view.setUint8(start + i, view.getUint8(start + i - 1) === SPACE ? SPACE : COMMA);
  out.size += whole.length;
  if (places === 0) return;
  out.appendByte(POINT);
  writeDigits(out, fraction, places);
}

export function emitByTemplate(value: Code, scale: number, template: Template, emitter: Emitter): Operand | undefined {
  const plain = plainTemplateOf(template);
  if (!plain || scale > MAX_PLACES) return undefined;
  const { wholeDigits, places } = plain;
  const scaled = safeInteger(js`Math.abs(${value}) * ${integer(10 ** Math.max(places - scale, 0))}`, emitter);
  const size = emitter.local(js`${scaled} / ${integer(10 ** Math.max(scale - places, 0))}`);
  emitter.require(js`${size} === Math.floor(${size}) && ${size} < ${integer(10 ** (wholeDigits + places))}`);
  return emitWritten(emitter, writeByTemplate, size, emitter.constant(plain));
}

/** The unscaled value of text that has digits and commas just where the template has them, and otherwise NaN. */
function readByTemplate(
  text: DataView,
  start: number,
  end: number,
  { hasDollar, whole, places }: PlainTemplate,
): number {
  const first = start + bit(hasDollar);
  if (first >= end || (hasDollar && text.getUint8(start) !== DOLLAR) || !isDigit(text.getUint8(first)))
    return Number.NaN;
  const point = places > 0 ? findByte(text, first, end, POINT) : end;
  if (point - first > whole.length || end - point - 1 > places) return Number.NaN;
  let value = 0;
  for (let i = 0, at = point - whole.length; at < point; i++, at++) {
    if (at < first ? whole[i] === ZERO : whole[i] === COMMA ? text.getUint8(at) !== COMMA : !isDigit(text.getUint8(at)))
      return Number.NaN;
    if (at >= first && whole[i] !== COMMA) value = value * 10 + text.getUint8(at) - ZERO;
  }
  for (let at = point + 1; at <= point + places; at++) {
    if (at < end && !isDigit(text.getUint8(at))) return Number.NaN;
    value = value * 10 + (at < end ? text.getUint8(at) - ZERO : 0);
  }
  return value;
}

export function emitFromTemplate(text: Operand, template: Template, emitter: Emitter): Code | undefined {
  const plain = plainTemplateOf(template);
  return plain && safeInteger(emitCall(emitter, readByTemplate, text, emitter.constant(plain)), emitter);
}
