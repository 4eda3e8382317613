import { bit } from '../../columnar/loops.js';
import type { TextBuilder } from '../../columnar/text-builder.js';
import { js } from '../../core/code.js';
import { SqlError } from '../../core/errors.js';
import { arrayType, BIGINT, BOOLEAN, INT, STRING } from '../../core/types.js';
import { calling, emitCall, emitConstantText, emitWritten, writing } from '../code.js';
import { constantOrNull } from '../constants.js';
import { defineScalar, TOTAL, withDefaults } from '../definition.js';
import { ONLY_STRING } from '../parameters.js';
import { isAsciiRange, isDigit } from './bytes.js';
import { characterCount, charactersOf } from './characters.js';
import { byteMapOf, emitConcat, writeMapped, writeReplaced } from './writers.js';

export const ascii = defineScalar({
  name: 'ascii',
  doc: 'The code point of the first character, or 0.',
  params: [STRING],
  returns: INT,
  ...TOTAL,
  scalar: (text: string) => text.codePointAt(0) ?? 0,
  emit([{ value, range }], emitter) {
    const byte = emitter.local(js`${range![0]} < ${range![1]} ? ${value}.getUint8(${range![0]}) : 0`);
    emitter.require(js`${byte} < 0x80`);
    return byte;
  },
  examples: { "ascii('Ash')": '65' },
});

function writeCharacter(out: TextBuilder, code: number): void {
  if (code < 0) return;
  if ((code & 0x80) !== 0) out.appendByte(0xc0 | ((code & 0xff) >> 6));
  out.appendByte((code & 0x80) === 0 ? code & 0x7f : code & 0xbf);
}

export const chr = defineScalar({
  name: 'chr',
  aliases: ['char'],
  doc: 'The character whose code is the number modulo 256. It is empty for a negative number.',
  params: [BIGINT],
  returns: STRING,
  ...TOTAL,
  scalar: (code: bigint) => (code < 0n ? '' : String.fromCharCode(Number(code & 255n))),
  emit: writing(writeCharacter),
  examples: { 'chr(72)': 'H' },
});

export const quote = defineScalar({
  name: 'quote',
  doc: 'Puts a string in single quotes, and a backslash before each one inside it.',
  params: [STRING],
  returns: STRING,
  ...TOTAL,
  scalar: (text: string) => `'${text.replaceAll("'", "\\'")}'`,
  emit([text], emitter) {
    const mark = emitConstantText("'", emitter);
    const escaped = emitWritten(emitter, writeReplaced, text, mark, emitConstantText("\\'", emitter));
    return emitConcat([mark, escaped, mark], emitter);
  },
  examples: { "quote('ash')": "'ash'" },
});

const MAX_INLINE_EDIT_BYTES = 1024;
const editCosts = new Int32Array(MAX_INLINE_EDIT_BYTES + 1);

/** For short ASCII texts, and otherwise -1. */
function editDistance(a: DataView, aStart: number, aEnd: number, b: DataView, bStart: number, bEnd: number): number {
  const length = bEnd - bStart;
  if (length > MAX_INLINE_EDIT_BYTES || !isAsciiRange(a, aStart, aEnd) || !isAsciiRange(b, bStart, bEnd)) return -1;
  for (let j = 0; j <= length; j++) editCosts[j] = j;
  for (let at = aStart; at < aEnd; at++) {
    const byte = a.getUint8(at);
    let diagonal = editCosts[0]++;
    for (let j = 0; j < length; j++) {
      const above = editCosts[j + 1];
      editCosts[j + 1] = Math.min(diagonal + bit(byte !== b.getUint8(bStart + j)), editCosts[j] + 1, above + 1);
      diagonal = above;
    }
  }
  return editCosts[length];
}

export const levenshtein = defineScalar({
  name: 'levenshtein',
  doc: 'The number of edits that turn one string into another, or -1 if that exceeds the third argument.',
  costly: true,
  params: [STRING, STRING, INT],
  optional: 1,
  returns: INT,
  ...TOTAL,
  scalar(left: string, right: string, limit: number = Number.POSITIVE_INFINITY) {
    const a = charactersOf(left);
    const b = charactersOf(right);
    const costs = new Int32Array(b.length + 1).map((_, i) => i);
    for (let i = 0; i < a.length; i++) {
      let diagonal = costs[0]++;
      for (let j = 0; j < b.length; j++) {
        const cost = Math.min(diagonal + Number(a[i] !== b[j]), costs[j] + 1, costs[j + 1] + 1);
        diagonal = costs[j + 1];
        costs[j + 1] = cost;
      }
    }
    return costs[b.length] > limit ? -1 : costs[b.length];
  },
  emit([left, right, limit], emitter) {
    const distance = emitter.local(emitCall(emitter, editDistance, left, right));
    emitter.require(js`${distance} >= 0`);
    return limit ? js`${distance} > ${limit.value} ? -1 : ${distance}` : distance;
  },
  examples: { "levenshtein('hearth', 'heard')": '2' },
});

/** By letter. A vowel (0) parts equal sounds; H and W (-) do not. */
const SOUNDS = '0123012-02245501262301-202';
const soundOf = (letter: string) => SOUNDS[letter.charCodeAt(0) - 65];

export const soundex = defineScalar({
  name: 'soundex',
  doc: 'The four-character Soundex code of an English name.',
  params: [ONLY_STRING],
  returns: STRING,
  ...TOTAL,
  scalar(text: string) {
    const [first = '', ...rest] = text.replace(/[a-z]/g, (letter) => letter.toUpperCase());
    let last = soundOf(first);
    if (last === undefined) return text;
    let code = first;
    for (const sound of rest.map((letter) => soundOf(letter) ?? '0').filter((sound) => sound !== '-')) {
      if (sound !== '0' && sound !== last) code += sound;
      last = sound;
    }
    return code.padEnd(4, '0').slice(0, 4);
  },
  examples: { "soundex('Ashcraft')": 'A261' },
});

function endsInCheckDigit(text: DataView, start: number, end: number): boolean {
  let sum = 0;
  for (let at = start; at < end; at++) {
    if (!isDigit(text.getUint8(at))) return false;
    const term = (text.getUint8(at) & 15) << ((end - 1 - at) & 1);
    sum += term > 9 ? term - 9 : term;
  }
  return end > start && sum % 10 === 0;
}

export const luhnCheck = defineScalar({
  name: 'luhn_check',
  doc: 'Whether a string of digits ends in its Luhn check digit, as card numbers do.',
  params: [STRING],
  returns: BOOLEAN,
  ...TOTAL,
  scalar(text: string) {
    const terms = [...text].reverse().map((digit, i) => Number(i % 2 === 0 ? digit : '0246813579'[Number(digit)]));
    return /^\d+$/.test(text) && terms.reduce((sum, term) => sum + term) % 10 === 0;
  },
  emit: calling(endsInCheckDigit),
  examples: { "luhn_check('59')": 'true' },
});

const SENTENCE_END = /(?<=[!?。！？]['")\]]*)(?![!?.'")\]])|(?<=\.['")\]]*\s+)(?=[^\s\p{Ll}\d])/u;
const WORD = /(?:[\p{L}\p{M}]+(?:['’.\-_]\p{L}[\p{L}\p{M}]*)*|\d+(?:[.,']\d+)*%?)+/gu;

export const sentences = defineScalar({
  name: 'sentences',
  doc: 'Splits text into sentences, and those into words. The language and the country are accepted and not used.',
  display: withDefaults(1, '', ''),
  params: [STRING, STRING, STRING],
  optional: 2,
  returns: arrayType(arrayType(STRING, false), false),
  neverFails: true,
  seesNulls: true,
  scalar: (text: string | null) =>
    text === '' ? [] : (text?.split(SENTENCE_END).map((sentence) => [...(sentence.match(WORD) ?? [])]) ?? null),
  examples: { "sentences('Come in. Sit down!')": '[[Come, in], [Sit, down]]' },
});

type Mark = string | null;

const masked = (text: string | null, upper: Mark = 'X', lower: Mark = 'x', digit: Mark = 'n', other: Mark = null) =>
  text?.replace(
    /(\p{Lu})|(\p{Ll})|(\p{Nd})|./gsu,
    (found, isUpper, isLower, isDigit) => (isUpper ? upper : isLower ? lower : isDigit ? digit : other) ?? found,
  ) ?? null;

export const mask = defineScalar({
  name: 'mask',
  parameterNames: ['str', 'upperChar', 'lowerChar', 'digitChar', 'otherChar'],
  parameterDefaults: { upperChar: 'X', lowerChar: 'x', digitChar: 'n', otherChar: null },
  doc: 'Hides capitals, small letters, digits and other characters behind the given ones. NULL leaves that kind as it is.',
  display: withDefaults(1, 'X', 'x', 'n', 'NULL'),
  params: [ONLY_STRING, ONLY_STRING, ONLY_STRING, ONLY_STRING, ONLY_STRING],
  optional: 4,
  returns([, ...marks]) {
    for (const mark of marks) {
      const constant = constantOrNull<string>(mark, 'Each mark of `mask`');
      if (constant !== null && characterCount(constant) !== 1)
        throw new SqlError('DATATYPE_MISMATCH.INPUT_SIZE_NOT_ONE', 'Each mark of `mask` must be one character.');
    }
    return STRING;
  },
  neverFails: true,
  seesNulls: true,
  scalar: masked,
  emitWithNulls([text], emitter, { args }) {
    const marks = args.slice(1).map(({ constant }) => constant as Mark);
    const map = byteMapOf((byte) => masked(String.fromCharCode(byte & 0x7f), ...marks)!.charCodeAt(0));
    if (map.some((byte) => byte < 0 || byte >= 0x80)) return undefined;
    emitter.require(emitCall(emitter, isAsciiRange, text));
    return { ...emitWritten(emitter, writeMapped, text, emitter.constant(map)), isNull: text.isNull };
  },
  examples: { "mask('Flat 4b')": 'Xxxx nx' },
});
