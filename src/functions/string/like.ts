// LIKE, without regular expressions: a pattern is pieces between percent signs, each matched at its earliest place.

import { equalBytes } from '../../columnar/bytes.js';
import { js } from '../../core/code.js';
import { SqlError } from '../../core/errors.js';
import { BOOLEAN, STRING } from '../../core/types.js';
import { textArguments } from '../code.js';
import { type Argument, defineMacro, defineScalar } from '../definition.js';
import { charactersOf, skipCharacters } from './characters.js';

const ANY_CHARACTER = null;
type Piece = (string | typeof ANY_CHARACTER)[];

function parsePattern(pattern: string, escapeCharacter = '\\'): Piece[] {
  const pieces: Piece[] = [[]];
  const characters = [...pattern];
  for (let i = 0; i < characters.length; i++) {
    const character = characters[i];
    if (character === escapeCharacter) {
      const escaped = characters[++i];
      if (escaped !== '%' && escaped !== '_' && escaped !== escapeCharacter) {
        const condition = escaped === undefined ? 'INVALID_FORMAT.ESC_AT_THE_END' : 'INVALID_FORMAT.ESC_IN_THE_MIDDLE';
        throw new SqlError(
          condition,
          `In the pattern '${pattern}', ${escapeCharacter} must come before %, _ or itself.`,
        );
      }
      pieces.at(-1)!.push(escaped);
    } else if (character === '%') pieces.push([]);
    else pieces.at(-1)!.push(character === '_' ? ANY_CHARACTER : character);
  }
  return pieces;
}

function matches(text: string | string[], pieces: readonly Piece[]): boolean {
  const isAt = (piece: Piece, at: number) =>
    piece.every((character, i) => character === ANY_CHARACTER || character === text[at + i]);
  const last = pieces.at(-1)!;
  const end = text.length - last.length;
  if (pieces.length === 1) return end === 0 && isAt(last, 0);
  let at = pieces[0].length;
  if (at > end || !isAt(pieces[0], 0) || !isAt(last, end)) return false;
  for (const piece of pieces.slice(1, -1)) {
    while (at + piece.length <= end && !isAt(piece, at)) at++;
    at += piece.length;
  }
  return at <= end;
}

/** `shifts` is Horspool's table: how far the window may move, given its last byte. */
type Needle = Readonly<{ bytes: Uint8Array; shifts: Int32Array }>;

function needleOf(piece: Piece): Needle {
  const bytes = new TextEncoder().encode(piece.join(''));
  const shifts = new Int32Array(256).fill(bytes.length);
  for (let i = 0; i < bytes.length - 1; i++) shifts[bytes[i]] = bytes.length - 1 - i;
  return { bytes, shifts };
}

/** The offset after the first match, or -1. */
function skipPast({ bytes, shifts }: Needle, text: Uint8Array, start: number, end: number): number {
  const last = bytes.length - 1;
  const lastByte = bytes[last];
  for (let at = start + last; at < end; at += shifts[text[at]]) {
    if (text[at] === lastByte && equalBytes(bytes, 0, last, text, at - last, at)) return at + 1;
  }
  return -1;
}

function matchesBytes(
  prefix: Uint8Array,
  needles: readonly Needle[],
  suffix: Uint8Array,
  text: Uint8Array,
  start: number,
  end: number,
): boolean {
  let at = start + prefix.length;
  const limit = end - suffix.length;
  if (
    at > limit ||
    !equalBytes(prefix, 0, prefix.length, text, start, at) ||
    !equalBytes(suffix, 0, suffix.length, text, limit, end)
  )
    return false;
  for (let i = 0; i < needles.length && at >= 0; i++) at = skipPast(needles[i], text, at, limit);
  return at >= 0;
}

const PERCENT = 0x25;
const UNDERSCORE = 0x5f;

/** Any pattern without escapes. On a mismatch the last percent sign takes one more character. */
function matchesWildcards(pattern: Uint8Array, text: Uint8Array, start: number, end: number): boolean {
  let place = 0;
  let afterPercent = -1;
  let retry = start;
  for (let at = start; at < end; ) {
    const wanted = place < pattern.length ? pattern[place++] : -1;
    if (wanted === PERCENT) {
      if (place === pattern.length) return true;
      afterPercent = place;
      retry = at;
    } else if (wanted === UNDERSCORE) at = skipCharacters(text, at, end, 1);
    else if (wanted === text[at]) at++;
    else if (afterPercent < 0) return false;
    else {
      at = retry = skipCharacters(text, retry, end, 1);
      place = afterPercent;
    }
  }
  while (place < pattern.length && pattern[place] === PERCENT) place++;
  return place === pattern.length;
}

/** The pattern, if it is constant and needs no escape, so that it cannot be wrong. */
const plainPattern = ([, { constant }, ...escapes]: readonly Argument[]) =>
  typeof constant === 'string' && !constant.includes('\\') && escapes.length === 0 ? constant : undefined;

export const like = defineScalar({
  name: 'like',
  doc: 'Whether a string matches a pattern in which `%` is any text and `_` any one character.',
  display: ([text, pattern, mark = '\\']) => `${text} LIKE ${pattern}${mark === '\\' ? '' : ` ESCAPE '${mark}'`}`,
  params: [STRING, STRING, STRING],
  optional: 1,
  returns: BOOLEAN,
  nullable: 'withArguments',
  neverFails: ({ args }) => plainPattern(args) !== undefined,
  bind() {
    let last: { pattern: string; escapeCharacter?: string; pieces: Piece[] } | undefined;
    return (text: string, pattern: string, escapeCharacter?: string) => {
      if (last?.pattern !== pattern || last.escapeCharacter !== escapeCharacter)
        last = { pattern, escapeCharacter, pieces: parsePattern(pattern, escapeCharacter) };
      return matches(charactersOf(text), last.pieces);
    };
  },
  emit([text], { constant }, { args }) {
    const pattern = plainPattern(args);
    if (pattern === undefined) return undefined;
    if (!pattern.includes('%') || pattern.includes('_'))
      return js`${constant(matchesWildcards)}(${constant(new TextEncoder().encode(pattern))}, ${textArguments(text)})`;
    const [prefix, ...rest] = parsePattern(pattern).map(needleOf);
    const middle = rest.slice(0, -1).filter(({ bytes }) => bytes.length > 0);
    return js`${constant(matchesBytes)}(${constant(prefix.bytes)}, ${constant(middle)}, ${constant(rest.at(-1)!.bytes)}, ${textArguments(text)})`;
  },
  examples: { "'hearth' LIKE 'h%r_h'": 'true', "'aba' LIKE 'ab%ba'": 'false', "'50%' LIKE '50!%' ESCAPE '!'": 'true' },
});

export const ilike = defineMacro({
  name: 'ilike',
  doc: 'LIKE that ignores case.',
  arity: [2, 3],
  display: ([text, pattern]) => `ilike(${text}, ${pattern})`,
  expand: ([text, pattern, ...escapes], { call }) =>
    call('like', call('lower', text), call('lower', pattern), ...escapes),
  examples: { "'Hearth' ILIKE 'hEA%'": 'true' },
});
