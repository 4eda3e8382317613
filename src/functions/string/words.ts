import { SqlError } from '../../core/errors.js';
import { arrayType, BIGINT, BOOLEAN, INT, STRING } from '../../core/types.js';
import { constantOrNull } from '../constants.js';
import { defineScalar, TOTAL, withDefaults } from '../definition.js';
import { ONLY_STRING } from '../parameters.js';
import { characterCount, charactersOf } from './characters.js';

export const ascii = defineScalar({
  name: 'ascii',
  doc: 'The code point of the first character, or 0.',
  params: [STRING],
  returns: INT,
  ...TOTAL,
  scalar: (text: string) => text.codePointAt(0) ?? 0,
  examples: { "ascii('Ash')": '65' },
});

export const chr = defineScalar({
  name: 'chr',
  aliases: ['char'],
  doc: 'The character whose code is the number modulo 256. It is empty for a negative number.',
  params: [BIGINT],
  returns: STRING,
  ...TOTAL,
  scalar: (code: bigint) => (code < 0n ? '' : String.fromCharCode(Number(code & 255n))),
  examples: { 'chr(72)': 'H' },
});

export const quote = defineScalar({
  name: 'quote',
  doc: 'Puts a string in single quotes, and a backslash before each one inside it.',
  params: [STRING],
  returns: STRING,
  ...TOTAL,
  scalar: (text: string) => `'${text.replaceAll("'", "\\'")}'`,
  examples: { "quote('ash')": "'ash'" },
});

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
  scalar: (text: string | null, upper: Mark = 'X', lower: Mark = 'x', digit: Mark = 'n', other: Mark = null) =>
    text?.replace(
      /(\p{Lu})|(\p{Ll})|(\p{Nd})|./gsu,
      (found, isUpper, isLower, isDigit) => (isUpper ? upper : isLower ? lower : isDigit ? digit : other) ?? found,
    ) ?? null,
  examples: { "mask('Flat 4b')": 'Xxxx nx' },
});
