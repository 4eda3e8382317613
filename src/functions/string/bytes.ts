// Helpers that generated code calls on UTF-8 text, given as bytes with a start and an end.
import { equalBytes } from '../../columnar/text-set.js';
import { bufferOf } from '../../core/value-text.js';
import { type Emitter, js, type Operand, textArguments } from '../code.js';
import { countCharacters } from './characters.js';

type Bytes = Uint8Array;

const SPACE = 0x20;

export function skipSpaces(bytes: Bytes, start: number, end: number): number {
  let at = start;
  while (at < end && bytes[at] === SPACE) at++;
  return at;
}

export function skipSpacesBack(bytes: Bytes, start: number, end: number): number {
  let at = end;
  while (at > start && bytes[at - 1] === SPACE) at--;
  return at;
}

export const startsWithBytes = (text: Bytes, start: number, end: number, part: Bytes, from: number, to: number) =>
  to - from <= end - start && equalBytes(text, start, start + to - from, part, from, to);

export const endsWithBytes = (text: Bytes, start: number, end: number, part: Bytes, from: number, to: number) =>
  to - from <= end - start && equalBytes(text, end - (to - from), end, part, from, to);

export function indexOfBytes(text: Bytes, start: number, end: number, part: Bytes, from: number, to: number): number {
  if (from === to) return start;
  const first = part[from];
  for (let at = start; at + to - from <= end; at++)
    if (text[at] === first && equalBytes(text, at, at + to - from, part, from, to)) return at;
  return -1;
}

export function positionOfBytes(
  text: Bytes,
  start: number,
  end: number,
  part: Bytes,
  from: number,
  to: number,
): number {
  const at = indexOfBytes(text, start, end, part, from, to);
  return at < 0 ? 0 : countCharacters(text, start, at) + 1;
}

/** Holds the result of one call for one row. Its methods give the result's end. */
class RowText {
  bytes: Bytes = new Uint8Array(256);

  append(at: number, source: Bytes, start: number, end: number): number {
    if (at + end - start > this.bytes.length) {
      const larger = new Uint8Array((at + end - start) * 2);
      larger.set(this.bytes);
      this.bytes = larger;
    }
    const { bytes } = this;
    for (let i = start; i < end; i++) bytes[at + i - start] = source[i];
    return at + end - start;
  }

  recase(toUpper: boolean, source: Bytes, start: number, end: number): number {
    if (end - start > this.bytes.length) this.bytes = new Uint8Array((end - start) * 2);
    const { bytes } = this;
    const first = toUpper ? 0x61 : 0x41;
    let all = 0;
    for (let i = start; i < end; i++) {
      const byte = source[i];
      all |= byte;
      bytes[i - start] = (byte - first) >>> 0 < 26 ? byte ^ 0x20 : byte;
    }
    if (all < 0x80) return end - start;
    const text = bufferOf(source).toString('utf8', start, end);
    const changed = Buffer.from(toUpper ? text.toUpperCase() : text.toLowerCase());
    return this.append(0, changed, 0, changed.length);
  }
}

export function emitConcat(parts: readonly Operand[], { constant, local }: Emitter): Operand {
  const text = constant(new RowText());
  const end = parts.reduce((at, part) => local(js`${text}.append(${at}, ${textArguments(part)})`), js`0`);
  return { value: local(js`${text}.bytes`), range: [js`0`, end] };
}

export const emitRecase =
  (toUpper: boolean) =>
  ([source]: readonly Operand[], { constant, local }: Emitter): Operand => {
    const text = constant(new RowText());
    const end = local(js`${text}.recase(${constant(toUpper)}, ${textArguments(source)})`);
    return { value: local(js`${text}.bytes`), range: [js`0`, end] };
  };
