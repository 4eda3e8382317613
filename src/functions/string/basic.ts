// Lengths, parts and case of strings. Positions count code points from 1.
import { BINARY, INT, STRING } from '../../core/types.js';
import { js, textArguments } from '../code.js';
import { defineScalar, firstType, TOTAL } from '../definition.js';
import { charactersOf, countCharacters, skipCharacters } from './characters.js';

const MAX_INT = 2 ** 31 - 1;

export const length = defineScalar({
  name: 'length',
  aliases: ['len', 'char_length', 'character_length'],
  doc: 'The characters in a string, or the bytes in a binary value.',
  params: [[STRING, BINARY]],
  returns: INT,
  ...TOTAL,
  scalar: (value: string | Uint8Array) => (typeof value === 'string' ? charactersOf(value) : value).length,
  emit: ([text], emitter, { args }) =>
    args[0].type.kind === 'string' ? js`${emitter.constant(countCharacters)}(${textArguments(text)})` : undefined,
  examples: { "length('naïve')": '5' },
});

export const substring = defineScalar({
  name: 'substring',
  aliases: ['substr'],
  doc: 'The part that starts at a position, counted from the end if negative, with at most the given length.',
  display: ([value, position, count = String(MAX_INT)], name) => `${name}(${value}, ${position}, ${count})`,
  params: [[STRING, BINARY], INT, INT],
  optional: 1,
  returns: firstType,
  ...TOTAL,
  scalar(value: string | Uint8Array, position: number, count: number = MAX_INT) {
    const items = typeof value === 'string' ? charactersOf(value) : value;
    const start = position > 0 ? position - 1 : position < 0 ? items.length + position : 0;
    const part = items.slice(Math.max(start, 0), Math.max(start + count, 0));
    return Array.isArray(part) ? part.join('') : part;
  },
  emit([{ value, range }, position, count], emitter, { type, args }) {
    if (type.kind !== 'string' || !((args[1].constant as number) > 0)) return undefined;
    const skip = emitter.constant(skipCharacters);
    const start = emitter.local(js`${skip}(${value}, ${range![0]}, ${range![1]}, ${position.value} - 1)`);
    return {
      value,
      range: [start, count ? emitter.local(js`${skip}(${value}, ${start}, ${range![1]}, ${count.value})`) : range![1]],
    };
  },
  examples: { "substring('hearth', 2, 3)": 'ear', "substr('hearth', -2)": 'th', "substring('añejo', 2, 2)": 'ñe' },
});

export const upper = defineScalar({
  name: 'upper',
  aliases: ['ucase'],
  doc: 'Converts to upper case.',
  params: [STRING],
  returns: STRING,
  ...TOTAL,
  scalar: (text: string) => text.toUpperCase(),
  examples: { "upper('Straße')": 'STRASSE' },
});

export const lower = defineScalar({
  name: 'lower',
  aliases: ['lcase'],
  doc: 'Converts to lower case.',
  params: [STRING],
  returns: STRING,
  ...TOTAL,
  scalar: (text: string) => text.toLowerCase(),
  examples: { "lower('SQL')": 'sql' },
});
