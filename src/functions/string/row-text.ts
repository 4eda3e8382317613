import { grown } from '../../columnar/allocator.js';
import type { Code } from '../../core/code.js';
import { integer, js } from '../../core/code.js';
import { bufferOf } from '../../core/value-text.js';
import { type Emitter, type MaybeNull, type Operand, textArguments } from '../code.js';
import type { BoundCall } from '../definition.js';
import { type Bytes, startsWithBytes } from './bytes.js';
import { countCharacters, skipCharacters } from './characters.js';

const MINUS = 0x2d;
const ZERO = 0x30;
/** Inline code reserves room for the longest result, so it takes only short replacements. */
const MAX_INLINE_REPLACEMENT = 16;
const MAX_INLINE_PADDING = 1024;

/** Holds the result of one call for one row. Its methods give the result's end. */
class RowText {
  bytes: Bytes = new Uint8Array(256);

  /** Makes room for `size` bytes, and keeps what is there. */
  #reserve(size: number): Bytes {
    if (size > this.bytes.length) this.bytes = grown(this.bytes, size * 2);
    return this.bytes;
  }

  append(at: number, source: Bytes, start: number, end: number): number {
    const bytes = this.#reserve(at + end - start);
    for (let i = start; i < end; i++) bytes[at + i - start] = source[i];
    return at + end - start;
  }

  /** `part` is not empty. */
  replace(source: Bytes, start: number, end: number, part: Bytes, by: Bytes): number {
    const most = by.length > part.length ? Math.ceil(((end - start) * by.length) / part.length) : end - start;
    const bytes = this.#reserve(most);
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

  reverse(source: Bytes, start: number, end: number): number {
    const bytes = this.#reserve(end - start);
    for (let at = start; at < end; ) {
      if (source[at] < 0x80) bytes[end - 1 - at] = source[at++];
      else for (let next = skipCharacters(source, at, end, 1), to = end - next; at < next; ) bytes[to++] = source[at++];
    }
    return end - start;
  }

  /** `filler` is one ASCII character. */
  pad(atStart: boolean, source: Bytes, start: number, end: number, length: number, filler: number): number {
    const cut = skipCharacters(source, start, end, length);
    const missing = length - countCharacters(source, start, cut);
    const bytes = this.#reserve(cut - start + missing);
    const first = atStart ? 0 : cut - start;
    for (let i = 0; i < missing; i++) bytes[first + i] = filler;
    this.append(atStart ? missing : 0, source, start, cut);
    return cut - start + missing;
  }

  /** Writes the digits of a safe integer. */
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
    const bytes = this.#reserve(end - start);
    const first = toUpper ? 0x61 : 0x41;
    let all = 0;
    for (let i = start; i < end; i++) {
      const byte = source[i];
      all |= byte;
      // Both differences are negative for a letter, which takes no branch to find.
      bytes[i - start] = byte ^ ((((first - 1 - byte) & (byte - first - 26)) >> 31) & 0x20);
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

/** NULL parts are skipped. `at` is -1 until the first part has been written. */
export function emitJoin([separator, ...parts]: readonly MaybeNull[], emitter: Emitter): MaybeNull {
  const joined = emitText(emitter, (text) => {
    const end = parts.reduce((at, part) => {
      const start = js`${at} < 0 ? 0 : ${text}.append(${at}, ${textArguments(separator)})`;
      return emitter.local(js`${part.isNull} ? ${at} : ${text}.append(${start}, ${textArguments(part)})`);
    }, js`-1`);
    return js`Math.max(${end}, 0)`;
  });
  return { ...joined, isNull: separator.isNull };
}

export const emitRecase =
  (toUpper: boolean) =>
  ([source]: readonly Operand[], emitter: Emitter) =>
    emitText(emitter, (text) => js`${text}.recase(${emitter.constant(toUpper)}, ${textArguments(source)})`);

export const emitReverse = (source: Operand, emitter: Emitter) =>
  emitText(emitter, (text) => js`${text}.reverse(${textArguments(source)})`);

export const emitPad =
  (atStart: boolean) =>
  ([source, { value: length }]: readonly Operand[], emitter: Emitter, { args }: BoundCall): Operand | undefined => {
    const filler = args.length > 2 ? args[2].constant : ' ';
    if (typeof filler !== 'string' || Buffer.byteLength(filler) !== 1) return undefined;
    emitter.require(js`${length} >= 0 && ${length} <= ${integer(MAX_INLINE_PADDING)}`);
    const side = emitter.constant(atStart);
    const byte = emitter.constant(filler.charCodeAt(0));
    return emitText(emitter, (text) => js`${text}.pad(${side}, ${textArguments(source)}, ${length}, ${byte})`);
  };

export const emitDigits = (value: Code, emitter: Emitter) => emitText(emitter, (text) => js`${text}.digits(${value})`);

export function emitReplace([source]: readonly Operand[], emitter: Emitter, { args }: BoundCall): Operand | undefined {
  const part = args[1].constant;
  const by = args.length > 2 ? args[2].constant : '';
  if (typeof part !== 'string' || part === '' || typeof by !== 'string' || by.length > MAX_INLINE_REPLACEMENT)
    return undefined;
  const [partBytes, byBytes] = [part, by].map((constant) => emitter.constant(new TextEncoder().encode(constant)));
  return emitText(emitter, (text) => js`${text}.replace(${textArguments(source)}, ${partBytes}, ${byBytes})`);
}
