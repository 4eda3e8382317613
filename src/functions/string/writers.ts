// Helpers of inline code that write new text. They get text as a view with a start and an end.

import { constants } from 'node:buffer';
import { copyWords } from '../../columnar/select.js';
import type { TextBuilder } from '../../columnar/text-builder.js';
import { js, TRUE } from '../../core/code.js';
import type { Emitter, MaybeNull, Operand } from '../code.js';
import { textArguments, textIn } from '../code.js';
import { countCharacters, skipCharacters } from './bytes.js';
import { endOfPart } from './parts.js';

export function emitConcat(parts: readonly Operand[], emitter: Emitter): Operand {
  const builder = emitter.textBuilder();
  for (const part of parts) emitter.run(js`${builder}.append(${textArguments(part)});`);
  return textIn(builder, emitter);
}

/** NULL parts are skipped. */
export function emitJoin([separator, ...parts]: readonly MaybeNull[], emitter: Emitter): MaybeNull {
  const builder = emitter.textBuilder();
  const isFirst = emitter.local(TRUE);
  for (const part of parts)
    emitter.run(js`if (!${part.isNull}) {
      if (!${isFirst}) ${builder}.append(${textArguments(separator)});
      ${builder}.append(${textArguments(part)});
      ${isFirst} = false;
    }`);
  return { ...textIn(builder, emitter), isNull: separator.isNull };
}

export function writeReplaced(
  out: TextBuilder,
  text: DataView,
  start: number,
  end: number,
  part: DataView,
  from: number,
  to: number,
  by: DataView,
  byStart: number,
  byEnd: number,
): void {
  for (let at = start; ; at += to - from) {
    const next = endOfPart(text, at, end, part, from, to);
    out.append(text, at, next);
    if (next === end) return;
    out.append(by, byStart, byEnd);
    at = next;
  }
}

export function writeReversed(out: TextBuilder, text: DataView, start: number, end: number): void {
  const view = out.reserve(end - start);
  const last = out.size + end;
  let at = start;
  for (; at + 4 <= end && (text.getInt32(at) & 0x80808080) === 0; at += 4)
    view.setInt32(last - at - 4, text.getInt32(at), true);
  while (at < end) {
    const next = skipCharacters(text, at, end, 1);
    copyWords(text, at, next, view, last - next);
    at = next;
  }
  out.size += end - start;
}

/** Longer results are left to the exact tier, which knows the limit on strings. */
const MAX_REPEATED_BYTES = constants.MAX_STRING_LENGTH;

export function writeRepeated(out: TextBuilder, text: DataView, start: number, end: number, count: number): boolean {
  const size = (end - start) * Math.max(count, 0);
  if (size > MAX_REPEATED_BYTES) return false;
  const view = out.reserve(size);
  const first = out.size;
  if (size > 0) out.append(text, start, end);
  // Each round copies all that is there so far.
  for (let done = end - start; done < size; done *= 2) out.append(view, first, first + Math.min(done, size - done));
  return true;
}

export function writePadded(
  out: TextBuilder,
  atStart: boolean,
  text: DataView,
  start: number,
  end: number,
  length: number,
  filler: DataView,
  from: number,
  to: number,
): boolean {
  if (length > MAX_REPEATED_BYTES / 4) return false;
  const cut = skipCharacters(text, start, end, length);
  const missing = length - countCharacters(text, start, cut);
  const fillerLength = countCharacters(filler, from, to);
  if (!atStart) out.append(text, start, cut);
  if (missing > 0 && fillerLength > 0) {
    writeRepeated(out, filler, from, to, (missing / fillerLength) | 0);
    out.append(filler, from, skipCharacters(filler, from, to, missing % fillerLength));
  }
  if (atStart) out.append(text, start, cut);
  return true;
}

export const REMOVED = -1;

/** For `writeMapped`: what takes the place of each byte. */
export const byteMapOf = (map: (byte: number) => number) => Int16Array.from({ length: 256 }, (_, byte) => map(byte));

export function writeMapped(out: TextBuilder, text: DataView, start: number, end: number, map: Int16Array): void {
  const view = out.reserve(end - start);
  let { size } = out;
  for (let at = start; at < end; at++) {
    const byte = map[text.getUint8(at)];
    view.setUint8(size, byte);
    size += ~byte >>> 31;
  }
  out.size = size;
}
