// LIKE, without regular expressions: a pattern is pieces between percent signs, each matched at its earliest place.

import type { Code } from '../../core/code.js';
import { integer, joined, js } from '../../core/code.js';
import { SqlError } from '../../core/errors.js';
import { BOOLEAN, STRING } from '../../core/types.js';
import type { Emitter, Operand } from '../code.js';
import { emitCall, emitConstantText } from '../code.js';
import { type Argument, defineMacro, defineScalar } from '../definition.js';
import { orNull } from '../operators/try.js';
import { findByte, indexOfBytes, skipCharacters } from './bytes.js';
import { charactersOf } from './characters.js';
import { emitHasAt, emitIsOneOf } from './constant-tests.js';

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

/** Bytes that UTF-8 never has stand for the wildcards of a constant pattern, which then needs no escapes. */
const ANY_TEXT_BYTE = 0xff;
const ANY_CHARACTER_BYTE = 0xfe;
const PERCENT = 0x25;
const UNDERSCORE = 0x5f;
const BACKSLASH = 0x5c;
const MAX_INLINE_PIECES = 8;

/** Takes a pattern without escapes. On a mismatch, the last wildcard for any text takes more of it. */
function matchesWildcards(
  text: DataView,
  start: number,
  end: number,
  pattern: DataView,
  from: number,
  to: number,
  anyText: number,
  anyCharacter: number,
): boolean {
  let place = from;
  let afterAnyText = -1;
  let retry = start;
  for (let at = start; at < end; ) {
    const wanted = place < to ? pattern.getUint8(place++) : -1;
    if (wanted === anyText) {
      if (place === to) return true;
      afterAnyText = place;
      retry = at;
    } else if (wanted === anyCharacter) at = skipCharacters(text, at, end, 1);
    else if (wanted === text.getUint8(at)) at++;
    else if (afterAnyText < 0) return false;
    else {
      place = afterAnyText;
      const next = pattern.getUint8(place);
      retry = next === anyCharacter ? skipCharacters(text, retry, end, 1) : findByte(text, retry + 1, end, next);
      at = retry;
    }
  }
  while (place < to && pattern.getUint8(place) === anyText) place++;
  return place === to;
}

const bytesOfPiece = (piece: Piece) =>
  piece.flatMap((character) => (character === ANY_CHARACTER ? ANY_CHARACTER_BYTE : [...Buffer.from(character)]));

function emitMatch(text: Operand, pieces: readonly Piece[], emitter: Emitter): Code {
  const constantText = (bytes: number[]) => emitConstantText(Uint8Array.from(bytes), emitter);
  const parts = pieces.map(bytesOfPiece);
  if (pieces.length > MAX_INLINE_PIECES || pieces.some((piece) => piece.includes(ANY_CHARACTER))) {
    const pattern = constantText(parts.flatMap((part) => [ANY_TEXT_BYTE, ...part]).slice(1));
    return emitCall(emitter, matchesWildcards, text, pattern, integer(ANY_TEXT_BYTE), integer(ANY_CHARACTER_BYTE));
  }
  if (parts.length === 1) return emitIsOneOf(text, [Uint8Array.from(parts[0])], emitter);
  const at = emitter.local(js`${text.range![0]} + ${emitter.constant(parts[0].length)}`);
  const limit = emitter.local(js`${text.range![1]} - ${emitter.constant(parts.at(-1)!.length)}`);
  const tests = [js`${at} <= ${limit}`];
  if (parts[0].length > 0) tests.push(emitHasAt(text.value, text.range![0], Uint8Array.from(parts[0]), emitter));
  if (parts.at(-1)!.length > 0) tests.push(emitHasAt(text.value, limit, Uint8Array.from(parts.at(-1)!), emitter));
  for (const needle of parts.slice(1, -1).map(constantText)) {
    const found = emitCall(emitter, indexOfBytes, text.value, at, limit, needle);
    tests.push(js`(${at} = ${found}) >= 0 && (${at} += ${needle.range![1]}) >= 0`);
  }
  return joined(tests, js` && `);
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
  emit([text, pattern], emitter, { args }) {
    const [source, mark = '\\'] = args.slice(1).map((arg) => arg.constant ?? null);
    if (typeof mark !== 'string') return undefined;
    if (typeof source === 'string') {
      const pieces = orNull(parsePattern)(source, mark);
      return pieces ? emitMatch(text, pieces, emitter) : undefined;
    }
    if (mark !== '\\') return undefined;
    emitter.require(js`${emitCall(emitter, findByte, pattern, integer(BACKSLASH))} === ${pattern.range![1]}`);
    return emitCall(emitter, matchesWildcards, text, pattern, integer(PERCENT), integer(UNDERSCORE));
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
