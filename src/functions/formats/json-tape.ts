// Reads strict JSON from UTF-8 into a list of tokens, without making a value of any. Text in Spark's laxer dialects, and
// malformed text, is refused, and callers leave it to the exact tier.

import { equalWords } from '../../columnar/bytes.js';
import { bit } from '../../columnar/loops.js';
import type { Room } from '../../columnar/room.js';
import { nullsOf, rowsInBase, viewOf } from '../../columnar/select.js';
import type { TextBuilder } from '../../columnar/text-builder.js';
import { stringAt } from '../../columnar/text-builder.js';
import type { Nulls, TextVector, Vector } from '../../columnar/vector.js';
import { baseOf } from '../../columnar/vector.js';
import type { Json } from '../../core/json-reader.js';
import { JsonNumber } from '../../core/json-reader.js';
import { readDouble, UNUSUAL, writeDouble } from '../cast/number-text.js';
import type { VectorContext } from '../definition.js';
import { printJson } from './json-text.js';

import {
  ARRAY,
  ESCAPED_STRING,
  isAsPrinted,
  NAME,
  NO_TOKEN,
  NULL_WORD,
  OBJECT,
  PLAIN_STRING,
  QUOTE,
  REAL_NUMBER,
  readNumberToken,
  readStringToken,
  readWordToken,
  skipPlainText,
  skipSpace,
  TOKEN_WORDS,
  WHOLE_NUMBER,
} from './json-tokens.js';

const COMMA = 0x2c;
const COLON = 0x3a;
const NINE = 0x39;
const OPEN_OBJECT = 0x7b;
const OPEN_ARRAY = 0x5b;
/** What closes an object or an array is this much above what opens it. */
const TO_CLOSING = 2;
const MAX_DEPTH = 256;
/** After this many documents in a row that differ in shape from the one before, many are read without comparing. */
const MAX_MISSES = 4;
const READS_AFTER_MISSES = 64;

/**
 * The documents of a column mostly differ only in their scalar values. So the text between those is compared with that
 * of the last document that was read in full, and if it is the same, that one's tokens are used again.
 */
export class JsonTape {
  /** It changes unless the last document has the same tokens as the one before, with `null` in the same places. */
  shape = 0;
  /** For each scalar of that document: its token after the root, and where the text before it starts and ends. */
  #gaps = new Int32Array(0);
  #gapCount = 0;
  #lastRoot = 0;
  #lastSize = 0;
  #misses = 0;
  words = new Int32Array(256 * TOKEN_WORDS);
  /** Setting it to 0 forgets all tokens. */
  size = 0;
  /** The objects and arrays that enclose the one being read. */
  readonly #open = new Int32Array(MAX_DEPTH);

  constructor(
    readonly text: DataView,
    private readonly room: Room,
  ) {}

  kindOf(token: number): number {
    return this.words[token];
  }

  /** The text of a string lies between its quotes. */
  startOf(token: number): number {
    return this.words[token + 1];
  }

  endOf(token: number): number {
    return this.words[token + 2];
  }

  /** The parts of an object, in which names and values take turns, or of an array follow it directly, up to this token. */
  after(token: number): number {
    return this.words[token + 3];
  }

  /** The value of the first member with this name, at or after the name `first` of an object. */
  member(object: number, name: DataView, first = object + TOKEN_WORDS): number {
    const { words, text } = this;
    const length = name.byteLength;
    for (let key = first; key < words[object + 3]; key = words[key + TOKEN_WORDS + 3])
      if (words[key + 2] - words[key + 1] === length && equalWords(name, 0, length, text, words[key + 1]))
        return key + TOKEN_WORDS;
    return NO_TOKEN;
  }

  #grow(): Int32Array {
    this.room.reserve(this.words.byteLength);
    const words = new Int32Array(this.words.length * 2);
    words.set(this.words);
    return (this.words = words);
  }

  /** Adds the object or array that the text starts with, and gives its token. What follows it is not read. */
  read(start: number, end: number): number {
    const root = this.size;
    if (this.#gapCount > 0 && this.#readAlike(start, end)) {
      this.#misses = 0;
      return root;
    }
    this.shape++;
    this.#gapCount = 0;
    if (this.#readInFull(start, end) === NO_TOKEN) return NO_TOKEN;
    this.#misses = (this.#misses + 1) % READS_AFTER_MISSES;
    if (this.#misses <= MAX_MISSES) this.#noteGaps(root, start);
    return root;
  }

  #noteGaps(root: number, start: number): void {
    const { words, size } = this;
    if (this.#gaps.length < size - root) this.#gaps = new Int32Array(words.length);
    const gaps = this.#gaps;
    let count = 0;
    let at = start;
    for (let token = root; token < size; token += TOKEN_WORDS) {
      if (words[token] <= NAME) continue;
      const quotes = bit(words[token] <= ESCAPED_STRING);
      gaps[count++] = token - root;
      gaps[count++] = at;
      gaps[count++] = words[token + 1] - quotes;
      at = words[token + 2] + quotes;
    }
    gaps[count++] = NO_TOKEN;
    gaps[count++] = at;
    gaps[count++] = words[root + 2];
    this.#gapCount = count;
    this.#lastRoot = root;
    this.#lastSize = size - root;
  }

  /** The tokens of names and brackets keep pointing into the earlier document, which has the same text there. */
  #readAlike(start: number, end: number): boolean {
    const { text, size: root } = this;
    const gaps = this.#gaps;
    if (root !== this.#lastRoot) this.#copyTokens(root);
    const { words } = this;
    for (let i = 0, at = start; ; i += 3) {
      const from = gaps[i + 1];
      const to = gaps[i + 2];
      if (at + to - from > end || !equalWords(text, from, to, text, (at - from) | 0)) return false;
      at += to - from;
      if (gaps[i] === NO_TOKEN) break;
      if (at === end) return false;
      const token = root + gaps[i];
      const wasNull = words[token] === NULL_WORD;
      const first = text.getUint8(at);
      if (first === QUOTE) at = readStringToken(text, at, end, words, token);
      else
        at = first <= NINE ? readNumberToken(text, at, end, words, token) : readWordToken(text, at, end, words, token);
      if (wasNull !== (words[token] === NULL_WORD)) this.shape++;
    }
    this.size = root + this.#lastSize;
    return true;
  }

  #copyTokens(root: number): void {
    while (root + this.#lastSize > this.words.length) this.#grow();
    const { words } = this;
    const shift = root - this.#lastRoot;
    for (let token = root; token < root + this.#lastSize; token += TOKEN_WORDS) {
      words[token] = words[token - shift];
      words[token + 1] = words[token - shift + 1];
      words[token + 2] = words[token - shift + 2];
      words[token + 3] = words[token - shift + 3] + shift;
    }
    this.#lastRoot = root;
    this.shape++;
  }

  #readInFull(start: number, end: number): number {
    const { text } = this;
    const open = this.#open;
    const root = this.size;
    let words: Int32Array = this.words;
    let token = root;
    let depth = 0;
    let isInObject = false;
    let at = start;
    for (;;) {
      // One round reads a value, with its name if it has one, and then what closes after it.
      if (token + TOKEN_WORDS * 2 > words.length) words = this.#grow();
      if (at < end && text.getUint8(at) <= 0x20) at = skipSpace(text, at, end);
      if (isInObject) {
        if (at >= end || text.getUint8(at) !== QUOTE) return NO_TOKEN;
        words[token] = NAME;
        words[token + 1] = at + 1;
        at = skipPlainText(text, at + 1, end);
        words[token + 2] = at;
        words[token + 3] = token + TOKEN_WORDS;
        token += TOKEN_WORDS;
        if (at + 2 >= end || text.getUint8(at++) !== QUOTE) return NO_TOKEN;
        if (text.getUint8(at) !== COLON) at = skipSpace(text, at, end - 1);
        if (text.getUint8(at++) !== COLON) return NO_TOKEN;
        if (at < end && text.getUint8(at) <= 0x20) at = skipSpace(text, at, end);
      }
      if (at >= end) return NO_TOKEN;
      const first = text.getUint8(at);
      words[token + 1] = at;
      if (first === OPEN_OBJECT || first === OPEN_ARRAY) {
        if (depth === MAX_DEPTH) return NO_TOKEN;
        isInObject = first === OPEN_OBJECT;
        words[token] = isInObject ? OBJECT : ARRAY;
        open[depth++] = token;
        token += TOKEN_WORDS;
        at = skipSpace(text, at + 1, end);
        if (at >= end || text.getUint8(at) !== first + TO_CLOSING) continue;
      } else {
        if (depth === 0) return NO_TOKEN;
        if (first === QUOTE) at = readStringToken(text, at, end, words, token);
        else
          at =
            first <= NINE ? readNumberToken(text, at, end, words, token) : readWordToken(text, at, end, words, token);
        words[token + 3] = token + TOKEN_WORDS;
        token += TOKEN_WORDS;
      }
      for (;;) {
        if (at < end && text.getUint8(at) <= 0x20) at = skipSpace(text, at, end);
        if (at >= end) return NO_TOKEN;
        const next = text.getUint8(at++);
        if (next === COMMA) break;
        if (next !== (isInObject ? OPEN_OBJECT : OPEN_ARRAY) + TO_CLOSING) return NO_TOKEN;
        words[open[--depth] + 2] = at;
        words[open[depth] + 3] = token;
        if (depth === 0) {
          this.size = token;
          return root;
        }
        isInObject = words[open[depth - 1]] === OBJECT;
      }
    }
  }

  /** A token that is no object or array, as the exact tier reads it. */
  scalarOf(token: number): Json {
    const quotes = bit(this.kindOf(token) <= ESCAPED_STRING);
    const written = stringAt(this.text, this.startOf(token) - quotes, this.endOf(token) + quotes);
    return this.kindOf(token) === WHOLE_NUMBER || this.kindOf(token) === REAL_NUMBER
      ? new JsonNumber(written)
      : JSON.parse(written);
  }

  /** Writes what `printJson` would. */
  write(out: TextBuilder, token: number): void {
    const { text } = this;
    const kind = this.kindOf(token);
    const start = this.startOf(token);
    const end = this.endOf(token);
    if (kind === OBJECT || kind === ARRAY) {
      out.appendByte(text.getUint8(start));
      for (let part = token + TOKEN_WORDS, i = 0; part < this.after(token); part = this.after(part), i++) {
        if (i > 0) out.appendByte(kind === OBJECT && (i & 1) === 1 ? COLON : COMMA);
        this.write(out, part);
      }
      out.appendByte(text.getUint8(end - 1));
    } else if (kind <= PLAIN_STRING) out.append(text, start - 1, end + 1);
    else if (kind > REAL_NUMBER || (kind === WHOLE_NUMBER && text.getUint16(start) !== 0x2d30))
      out.append(text, start, end);
    else if (kind === REAL_NUMBER && isAsPrinted(text, start, end)) out.append(text, start, end);
    else {
      const value = kind === REAL_NUMBER ? readDouble(text, start, end) : UNUSUAL;
      if (Number.isFinite(value)) writeDouble(out, value);
      else out.appendString(printJson(this.scalarOf(token)));
    }
  }

  /** Writes what `unquotedJson` would. */
  writeUnquoted(out: TextBuilder, token: number): void {
    const kind = this.kindOf(token);
    if (kind === PLAIN_STRING || kind === NAME) out.append(this.text, this.startOf(token), this.endOf(token));
    else if (kind === ESCAPED_STRING) out.appendString(this.scalarOf(token) as string);
    else this.write(out, token);
  }
}

/** The documents of a vector, to be read one row at a time. */
export class JsonRows {
  readonly tape: JsonTape;
  readonly nulls: Nulls;
  readonly #offsets: Int32Array;
  readonly #rows: Int32Array;

  constructor(
    texts: Vector,
    private readonly context: VectorContext,
  ) {
    const { bytes, offsets } = baseOf(texts) as TextVector;
    this.tape = new JsonTape(viewOf(bytes), context);
    this.nulls = nullsOf(texts);
    this.#offsets = offsets;
    this.#rows = rowsInBase(texts);
  }

  /** Adds the row's tokens to the tape. NO_TOKEN for a NULL, and for a document that the tape refuses. */
  add(row: number): number {
    const place = this.#rows[row];
    return this.nulls?.[row] ? NO_TOKEN : this.tape.read(this.#offsets[place], this.#offsets[place + 1]);
  }

  /** Like `add`, but forgets the rows before, and leaves a document that the tape refuses to the exact tier. */
  read(row: number): number {
    this.tape.size = 0;
    const root = this.add(row);
    if (root === NO_TOKEN && !this.nulls?.[row]) this.context.leave(row);
    return root;
  }
}
