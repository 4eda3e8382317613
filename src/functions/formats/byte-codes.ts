// Helpers of inline code for hexadecimal, Base64 and the encoding of forms. Decoders return false for unusual text.
import type { TextBuilder } from '../../columnar/text-builder.js';
import { baseOf, limbsOf } from '../../columnar/vector.js';
import { writtenTexts } from '../cast/vectors.js';
import type { VectorImplementation } from '../definition.js';
import { byteSetOf, isUtf8Range } from '../string/bytes.js';

const bytesOfAscii = (text: string) => Uint8Array.from(text, (character) => character.charCodeAt(0));

export const UPPER_HEX = bytesOfAscii('0123456789ABCDEF');
export const LOWER_HEX = bytesOfAscii('0123456789abcdef');
const BASE64 = bytesOfAscii('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/');

/** By byte, its place in one of the alphabets, or -1. */
function valuesOf(...alphabets: Uint8Array[]): Int8Array {
  const values = new Int8Array(256).fill(-1);
  for (const alphabet of alphabets) for (const [value, byte] of alphabet.entries()) values[byte] = value;
  return values;
}

const HEX_VALUES = valuesOf(UPPER_HEX, LOWER_HEX);
const BASE64_VALUES = valuesOf(BASE64);
const PAD = 0x3d;
const PERCENT = 0x25;
const PLUS = 0x2b;
const SPACE = 0x20;
const BASE64_LINE_BYTES = 57;

export function writeHex(out: TextBuilder, bytes: DataView, start: number, end: number, digits: Uint8Array): void {
  const view = out.reserve((end - start) * 2);
  let { size } = out;
  for (let at = start; at < end; at++, size += 2) {
    const byte = bytes.getUint8(at);
    view.setUint16(size, (digits[byte >> 4] << 8) | digits[byte & 15]);
  }
  out.size = size;
}

/** Writes 64 bits with a digit for each group of 1 or 4 of them, without the zeros in front. */
export function writeBitGroups(out: TextBuilder, high: number, low: number, groupBits: number): void {
  const bitCount = (high | 0) !== 0 ? 64 - Math.clz32(high) : Math.max(32 - Math.clz32(low), 1);
  const view = out.reserve(bitCount);
  let { size } = out;
  for (let shift = (bitCount - 1) & -groupBits; shift >= 0; shift -= groupBits)
    view.setUint8(size++, UPPER_HEX[((shift < 32 ? low : high) >>> shift) & ((1 << groupBits) - 1)]);
  out.size = size;
}

/** For `bin` and `hex` of wide values. */
export const bitGroupTexts =
  (groupBits: number): VectorImplementation =>
  ([vector], _, context) => {
    const base = baseOf(vector);
    if (base.form !== 'wide') return undefined;
    const limbs = limbsOf(base);
    return writtenTexts(
      vector,
      (out, row) => writeBitGroups(out, limbs[row * 4 + 1], limbs[row * 4], groupBits),
      context,
    );
  };

export function writeFromHex(out: TextBuilder, text: DataView, start: number, end: number): boolean {
  const view = out.reserve(end - start);
  let { size } = out;
  let allBits = 0;
  for (let at = start - ((end - start) & 1); at < end; at += 2) {
    const byte = (at < start ? 0 : HEX_VALUES[text.getUint8(at)] << 4) | HEX_VALUES[text.getUint8(at + 1)];
    allBits |= byte;
    view.setUint8(size++, byte);
  }
  out.size = size;
  return allBits >= 0;
}

export function writeBase64(out: TextBuilder, bytes: DataView, start: number, end: number): void {
  const view = out.reserve((end - start) * 2 + 4);
  let { size } = out;
  for (let at = start; at < end; at += 3, size += 4) {
    if (at > start && (at - start) % BASE64_LINE_BYTES === 0) {
      view.setUint16(size, 0x0d0a);
      size += 2;
    }
    const hasSecond = at + 1 < end;
    const hasThird = at + 2 < end;
    const bits =
      (bytes.getUint8(at) << 16) |
      (hasSecond ? bytes.getUint8(at + 1) << 8 : 0) |
      (hasThird ? bytes.getUint8(at + 2) : 0);
    const third = hasSecond ? BASE64[(bits >> 6) & 63] : PAD;
    const fourth = hasThird ? BASE64[bits & 63] : PAD;
    view.setInt32(size, (BASE64[bits >> 18] << 24) | (BASE64[(bits >> 12) & 63] << 16) | (third << 8) | fourth);
  }
  out.size = size;
}

export function writeFromBase64(out: TextBuilder, text: DataView, start: number, end: number): boolean {
  const view = out.reserve(end - start);
  let { size } = out;
  let bits = 0;
  let bitCount = 0;
  let at = start;
  for (; at < end && text.getUint8(at) !== PAD; at++) {
    const value = BASE64_VALUES[text.getUint8(at)];
    if (value < 0) continue;
    bits = (bits << 6) | value;
    bitCount += 6;
    if (bitCount >= 8) view.setUint8(size++, bits >> (bitCount -= 8));
  }
  out.size = size;
  // Each two bits that are left over stand for one mark of padding.
  return bitCount < 6 && (at === end || ((end - at) * 2 === bitCount && text.getUint8(end - 1) === PAD));
}

const UNRESERVED = byteSetOf(`${Buffer.from(BASE64.subarray(0, 62))}*-._`);

export function writeFormEncoded(out: TextBuilder, text: DataView, start: number, end: number): void {
  const view = out.reserve((end - start) * 3);
  let { size } = out;
  for (let at = start; at < end; at++) {
    const byte = text.getUint8(at);
    if (UNRESERVED[byte] !== 0 || byte === SPACE) view.setUint8(size++, byte === SPACE ? PLUS : byte);
    else {
      view.setUint8(size, PERCENT);
      view.setUint16(size + 1, (UPPER_HEX[byte >> 4] << 8) | UPPER_HEX[byte & 15]);
      size += 3;
    }
  }
  out.size = size;
}

/** The byte of the two hexadecimal digits after a place, or a negative number. */
export const escapedByte = (text: DataView, at: number, end: number) =>
  at + 2 < end ? (HEX_VALUES[text.getUint8(at + 1)] << 4) | HEX_VALUES[text.getUint8(at + 2)] : -1;

export function writeFormDecoded(out: TextBuilder, text: DataView, start: number, end: number): boolean {
  const view = out.reserve(end - start);
  const first = out.size;
  let size = first;
  let escapedBits = 0;
  for (let at = start; at < end; at++) {
    let byte = text.getUint8(at);
    if (byte === PLUS) byte = SPACE;
    else if (byte === PERCENT) {
      byte = escapedByte(text, at, end);
      escapedBits |= byte;
      at += 2;
    }
    view.setUint8(size++, byte);
  }
  out.size = size;
  return escapedBits >= 0 && (escapedBits < 0x80 || isUtf8Range(view, first, size));
}
