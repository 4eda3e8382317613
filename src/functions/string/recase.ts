// Changing the case of UTF-8 bytes, as `toLowerCase` and `toUpperCase` would.
import type { TextBuilder } from '../../columnar/text-builder.js';
import { stringAt } from '../../columnar/text-builder.js';
import type { Emitter, Operand } from '../code.js';
import { emitWritten } from '../code.js';
import { findByte, indexOfBytes, isAsciiRange } from './bytes.js';

const HIGH_BITS = 0x80808080 | 0;
/** No character from here on has a case. These are the bytes of U+1F000, where the emoji start. */
const FIRST_CASELESS_BYTES = 0xf09f8080;
/** It becomes one of two letters, depending on its neighbours. */
const CAPITAL_SIGMA = 0x3a3;
const UNKNOWN = 0;
const NEEDS_STRING = 1;

const utf8Length = (point: number) => (point < 0x80 ? 1 : point < 0x800 ? 2 : 3);

export class Recasing {
  /** By code point: its counterpart, once it has been met. */
  #counterparts: Uint16Array | undefined;
  /** Adding these to four ASCII bytes sets the high bit of those from the first letter on, and of those past the last. */
  readonly #fromFirst: number;
  readonly #pastLast: number;

  constructor(
    firstLetter: string,
    private readonly onString: (text: string) => string,
  ) {
    this.#fromFirst = Math.imul(0x80 - firstLetter.charCodeAt(0), 0x01010101);
    this.#pastLast = Math.imul(0x80 - firstLetter.charCodeAt(0) - 26, 0x01010101);
  }

  ofAscii(word: number): number {
    return word ^ (((word + this.#fromFirst) & ~(word + this.#pastLast) & HIGH_BITS) >>> 2);
  }

  #counterpartOf(point: number): number {
    const counterparts = (this.#counterparts ??= new Uint16Array(0x10000));
    if (counterparts[point] === UNKNOWN) {
      const changed = this.onString(String.fromCharCode(point));
      const isAlike = changed.length === 1 && utf8Length(changed.charCodeAt(0)) === utf8Length(point);
      counterparts[point] = isAlike && point !== CAPITAL_SIGMA ? changed.charCodeAt(0) : NEEDS_STRING;
    }
    return counterparts[point];
  }

  /** Writes one character that is not ASCII, and gives its length, or 0 if its counterpart has another. */
  #writeCharacter(text: DataView, at: number, end: number, view: DataView, to: number): number {
    const lead = text.getUint8(at);
    const length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (lead < 0xc2 || at + length > end) return 0;
    if (length === 4) {
      view.setUint32(to, text.getUint32(at));
      return text.getUint32(at) >= FIRST_CASELESS_BYTES ? 4 : 0;
    }
    const head = length === 2 ? lead & 0x1f : ((lead & 0x0f) << 6) | (text.getUint8(at + 1) & 0x3f);
    const point = this.#counterpartOf((head << 6) | (text.getUint8(at + length - 1) & 0x3f));
    if (point < 0x80) return 0;
    if (length === 2) view.setUint8(to, 0xc0 | (point >> 6));
    else view.setUint16(to, 0xe080 | ((point >> 12) << 8) | ((point >> 6) & 0x3f));
    view.setUint8(to + length - 1, 0x80 | (point & 0x3f));
    return length;
  }

  write(out: TextBuilder, text: DataView, start: number, end: number): void {
    const view = out.reserve(end - start);
    const shift = out.size - start;
    for (let at = start; at < end; ) {
      for (; at + 4 <= end; at += 4) {
        const word = text.getInt32(at, true);
        if ((word & HIGH_BITS) !== 0) break;
        view.setInt32(at + shift, this.ofAscii(word), true);
      }
      // The last word may overlap those before it.
      const last = at + 4 > end && end - start >= 4 ? text.getInt32(end - 4, true) : HIGH_BITS;
      if ((last & HIGH_BITS) === 0) {
        view.setInt32(end - 4 + shift, this.ofAscii(last), true);
        break;
      }
      for (let byte = 0; at < end && (byte = text.getUint8(at)) < 0x80; at++)
        view.setUint8(at + shift, this.ofAscii(byte));
      while (at < end && text.getUint8(at) >= 0x80) {
        const length = this.#writeCharacter(text, at, end, view, at + shift);
        if (length === 0) {
          out.appendString(this.onString(stringAt(text, start, end)));
          return;
        }
        at += length;
      }
    }
    out.size += end - start;
  }
}

export const TO_LOWER = new Recasing('A', (text) => text.toLowerCase());
export const TO_UPPER = new Recasing('a', (text) => text.toUpperCase());

function writeRecased(out: TextBuilder, recasing: Recasing, text: DataView, start: number, end: number): void {
  recasing.write(out, text, start, end);
}

export const emitRecased =
  (recasing: Recasing) =>
  ([text]: readonly Operand[], emitter: Emitter) =>
    emitWritten(emitter, writeRecased, emitter.constant(recasing), text);

/** Whether the text has the part once it is in lower case. `lowered` is empty, and holds that. */
export function containsLowered(
  lowered: TextBuilder,
  text: DataView,
  start: number,
  end: number,
  part: DataView,
  from: number,
  to: number,
) {
  TO_LOWER.write(lowered, text, start, end);
  return indexOfBytes(lowered.view, 0, lowered.size, part, from, to) >= 0;
}

const SPACE = 0x20;

/** For `initcap`. It takes only ASCII. */
export function writeCapitalized(out: TextBuilder, text: DataView, start: number, end: number): boolean {
  if (!isAsciiRange(text, start, end)) return false;
  const first = out.size;
  TO_LOWER.write(out, text, start, end);
  const { view, size } = out;
  for (let at = first; at < size; at = findByte(view, at, size, SPACE) + 1)
    view.setUint8(at, TO_UPPER.ofAscii(view.getUint8(at)));
  return true;
}
