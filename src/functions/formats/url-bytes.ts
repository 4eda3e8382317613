// Finding the parts of the usual URLs in their bytes: `scheme://host:port/path?query#ref`, all in ASCII.

import { bit } from '../../columnar/loops.js';
import { viewOfText } from '../../columnar/text-builder.js';
import { js } from '../../core/code.js';
import { textArguments } from '../code.js';
import type { ScalarOverload } from '../definition.js';
import { byteSetOf, findByte, isDigit, skipMembers, startsWithBytes } from '../string/bytes.js';
import { escapedByte } from './byte-codes.js';

const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
const IN_LETTERS = byteSetOf(LETTERS);
const IN_LABEL = byteSetOf(`${LETTERS}0123456789-`);
const IN_PORT = byteSetOf('0123456789');
const PATH_CHARACTERS = `${LETTERS}0123456789-._~!$&'()*+,;=:@/`;
const IN_PATH = byteSetOf(PATH_CHARACTERS);
const IN_QUERY = byteSetOf(`${PATH_CHARACTERS}?[]`);
const COLON = 0x3a;
const SLASH = 0x2f;
const DOT = 0x2e;
const DASH = 0x2d;
const QUESTION = 0x3f;
const HASH = 0x23;
const PERCENT = 0x25;
const AMPERSAND = 0x26;
const EQUALS = 0x3d;

/** Where the parts of the last URL that was read end, and the range of the one that was asked for. */
class UrlParts {
  start = 0;
  end = 0;
  #schemeEnd = 0;
  #hostEnd = 0;
  #authorityEnd = 0;
  #pathEnd = 0;
  #queryEnd = 0;

  /** With a key, the part is that key's value in the query. */
  constructor(
    private readonly name: string,
    private readonly key: DataView | undefined,
  ) {}

  /** Gives 1 if the URL has the part, 0 if it lacks it, and -1 for text that is left to the exact tier. */
  find(url: DataView, start: number, end: number): number {
    if (!this.#read(url, start, end)) return -1;
    switch (this.name) {
      case 'PROTOCOL':
        return this.#found(start, this.#schemeEnd);
      case 'HOST':
        return this.#found(this.#schemeEnd + 3, this.#hostEnd);
      case 'AUTHORITY':
        return this.#found(this.#schemeEnd + 3, this.#authorityEnd);
      case 'PATH':
        return this.#found(this.#authorityEnd, this.#pathEnd);
      case 'FILE':
        return this.#found(this.#authorityEnd, this.#queryEnd);
      case 'QUERY':
        return this.key ? this.#findValue(url, this.key) : this.#found(this.#pathEnd + 1, this.#queryEnd);
      case 'REF':
        return this.#found(this.#queryEnd + 1, end);
      default:
        return 0;
    }
  }

  #found(start: number, end: number): number {
    this.start = start;
    this.end = end;
    return bit(start <= end);
  }

  #findValue(url: DataView, key: DataView): number {
    const length = key.byteLength;
    for (let at = this.#pathEnd + 1; at < this.#queryEnd; ) {
      const next = findByte(url, at, this.#queryEnd, AMPERSAND);
      if (at + length < next && url.getUint8(at + length) === EQUALS && startsWithBytes(url, at, next, key, 0, length))
        return this.#found(at + length + 1, next);
      at = next + 1;
    }
    return 0;
  }

  #read(url: DataView, start: number, end: number): boolean {
    const byteAt = (at: number) => (at < end ? url.getUint8(at) : 0);
    let at = skipMembers(url, start, end, IN_LETTERS);
    if (at === start || byteAt(at) !== COLON || byteAt(at + 1) !== SLASH || byteAt(at + 2) !== SLASH) return false;
    this.#schemeEnd = at;
    let label: number;
    at += 2;
    do {
      label = at + 1;
      at = skipMembers(url, label, end, IN_LABEL);
      if (at === label || byteAt(label) === DASH || byteAt(at - 1) === DASH) return false;
    } while (byteAt(at) === DOT);
    if (isDigit(byteAt(label))) return false;
    this.#hostEnd = at;
    if (byteAt(at) === COLON) at = skipMembers(url, at + 1, end, IN_PORT);
    this.#authorityEnd = at;
    if (byteAt(at) === SLASH) at = skipEscaped(url, at, end, IN_PATH);
    this.#pathEnd = at;
    if (byteAt(at) === QUESTION) at = skipEscaped(url, at, end, IN_QUERY);
    this.#queryEnd = at;
    return (byteAt(at) === HASH ? skipEscaped(url, at + 1, end, IN_QUERY) : at) === end;
  }
}

/** Skips the members of a set, and escapes such as `%20`. */
function skipEscaped(url: DataView, start: number, end: number, set: Uint8Array): number {
  let at = skipMembers(url, start, end, set);
  while (at < end && url.getUint8(at) === PERCENT && escapedByte(url, at, end) >= 0)
    at = skipMembers(url, at + 3, end, set);
  return at;
}

export const emitUrlPart: ScalarOverload['emit'] = ([url], emitter, { args }) => {
  const [name, key] = args.slice(1).map(({ constant }) => constant);
  if (typeof name !== 'string' || (args.length > 2 && (typeof key !== 'string' || name !== 'QUERY'))) return undefined;
  const parts = emitter.constant(new UrlParts(name, typeof key === 'string' ? viewOfText(key) : undefined));
  const outcome = emitter.local(js`${parts}.find(${textArguments(url)})`);
  emitter.require(js`${outcome} >= 0`);
  emitter.nullIf(js`${outcome} === 0`);
  return { value: url.value, range: [emitter.local(js`${parts}.start`), emitter.local(js`${parts}.end`)] };
};
