// Helpers that generated code calls on UTF-8 text, given as bytes with a start and an end.
import { equalBytes } from '../../columnar/text-set.js';
import { bufferOf } from '../../core/value-text.js';
import { type Code, type Emitter, js, type Operand, textArguments } from '../code.js';
import type { BoundCall } from '../definition.js';
import { countCharacters } from './characters.js';

type Bytes = Uint8Array;

const [SPACE, MINUS, ZERO] = [0x20, 0x2d, 0x30];
/** Inline code reserves room for the longest result, so it takes only short replacements. */
const MAX_INLINE_REPLACEMENT = 16;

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

/** Where the text goes on after `count` separators, or `end`. */
export function skipParts(text: Bytes, start: number, end: number, separator: Bytes, count: number): number {
  let at = start;
  for (let skipped = 0; skipped < count && at < end; skipped++)
    at = Math.min(end, endOfPart(text, at, end, separator) + separator.length);
  return at;
}

export function endOfPart(text: Bytes, start: number, end: number, separator: Bytes): number {
  const at = indexOfBytes(text, start, end, separator, 0, separator.length);
  return at < 0 ? end : at;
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

  /** `part` is not empty. */
  replace(source: Bytes, start: number, end: number, part: Bytes, by: Bytes): number {
    const most = by.length > part.length ? Math.ceil(((end - start) * by.length) / part.length) : end - start;
    if (most > this.bytes.length) this.bytes = new Uint8Array(most * 2);
    const { bytes } = this;
    const first = part[0];
    let size = 0;
    for (let at = start; at < end; ) {
      if (source[at] === first && startsWithBytes(source, at, end, part, 0, part.length)) {
        for (let i = 0; i < by.length; i++) bytes[size++] = by[i];
        at += part.length;
      } else bytes[size++] = source[at++];
    }
    return size;
  }

  /** Of a safe integer. */
  digits(value: number): number {
    const { bytes } = this;
    let size = value < 0 ? 2 : 1;
    let rest = Math.abs(value);
    for (let power = 10; power <= rest; power *= 10) size++;
    for (let at = size - 1; at >= 0; at--) {
      const digit = rest % 10;
      bytes[at] = ZERO + digit;
      rest = (rest - digit) / 10;
    }
    if (value < 0) bytes[0] = MINUS;
    return size;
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

/** `write` fills a RowText, and gives the code of its end. */
function emitText({ constant, local }: Emitter, write: (text: Code) => Code): Operand {
  const text = constant(new RowText());
  const end = local(write(text));
  return { value: local(js`${text}.bytes`), range: [js`0`, end] };
}

export const emitConcat = (parts: readonly Operand[], emitter: Emitter) =>
  emitText(emitter, (text) =>
    parts.reduce((at, part) => emitter.local(js`${text}.append(${at}, ${textArguments(part)})`), js`0`),
  );

export const emitRecase =
  (toUpper: boolean) =>
  ([source]: readonly Operand[], emitter: Emitter) =>
    emitText(emitter, (text) => js`${text}.recase(${emitter.constant(toUpper)}, ${textArguments(source)})`);

export const emitDigits = (value: Code, emitter: Emitter) => emitText(emitter, (text) => js`${text}.digits(${value})`);

export function emitReplace([source]: readonly Operand[], emitter: Emitter, { args }: BoundCall): Operand | undefined {
  const [part, by] = [args[1].constant, args.length > 2 ? args[2].constant : ''];
  if (typeof part !== 'string' || part === '' || typeof by !== 'string' || by.length > MAX_INLINE_REPLACEMENT)
    return undefined;
  const [partBytes, byBytes] = [part, by].map((constant) => emitter.constant(new TextEncoder().encode(constant)));
  return emitText(emitter, (text) => js`${text}.replace(${textArguments(source)}, ${partBytes}, ${byBytes})`);
}
