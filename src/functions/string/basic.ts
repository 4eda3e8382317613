// Lengths, parts and case of strings. Positions count code points from 1.

import { integer, js } from '../../core/code.js';
import { BINARY, INT, STRING } from '../../core/types.js';
import { MAX_INT } from '../../core/values.js';
import { textArguments } from '../code.js';
import { defineScalar, firstType, TOTAL, withDefaults } from '../definition.js';
import { charactersOf, countCharacters, skipCharacters, skipCharactersBack } from './characters.js';
import { emitRecase } from './row-text.js';

const itemsOf = (value: string | Uint8Array) => (typeof value === 'string' ? charactersOf(value) : value);

function partOf(value: string | Uint8Array, position: number, count = MAX_INT): string | Uint8Array {
  const items = itemsOf(value);
  const start = position > 0 ? position - 1 : position < 0 ? items.length + position : 0;
  const part = items.slice(Math.max(start, 0), Math.max(start + count, 0));
  return Array.isArray(part) ? part.join('') : part;
}

export const length = defineScalar({
  name: 'length',
  aliases: ['len', 'char_length', 'character_length'],
  doc: 'The characters in a string, or the bytes in a binary value.',
  params: [[STRING, BINARY]],
  returns: INT,
  ...TOTAL,
  scalar: (value: string | Uint8Array) => itemsOf(value).length,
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
  scalar: partOf,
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
  emit: emitRecase(true),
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
  emit: emitRecase(false),
  examples: { "lower('SQL')": 'sql' },
});

export const initcap = defineScalar({
  name: 'initcap',
  doc: 'Starts each word with a capital and puts the rest in lower case. Spaces separate words.',
  params: [STRING],
  returns: STRING,
  ...TOTAL,
  scalar: (text: string) =>
    text.toLowerCase().replace(/(?<=^| )./gu, (letter) => {
      const digraph = 'ǆǉǌǳ'.indexOf(letter);
      const [first, ...rest] = letter.toUpperCase();
      return digraph < 0 ? first + rest.join('').toLowerCase() : 'ǅǈǋǲ'[digraph];
    }),
  examples: { "initcap('old OAK-tree')": 'Old Oak-tree' },
});

const byteLength = (name: string, doc: string, factor: number) =>
  defineScalar({
    name,
    doc,
    params: [[STRING, BINARY]],
    returns: INT,
    ...TOTAL,
    scalar: (value: string | Uint8Array) => Buffer.byteLength(value) * factor,
    emit: ([{ range }]) => js`(${range![1]} - ${range![0]}) * ${integer(factor)}`,
    examples: { [`${name}('né')`]: String(3 * factor) },
  });

export const byteLengths = [
  byteLength('octet_length', 'The bytes in a string or a binary value.', 1),
  byteLength('bit_length', 'The bits in a string or a binary value.', 8),
];

export const left = defineScalar({
  name: 'left',
  doc: 'The given number of characters from the start.',
  params: [[STRING, BINARY], INT],
  returns: firstType,
  ...TOTAL,
  scalar: (value: string | Uint8Array, count: number) => partOf(value, 1, count),
  emit([text, count], { constant, local }, { type }) {
    if (type.kind !== 'string') return undefined;
    const end = local(js`${constant(skipCharacters)}(${textArguments(text)}, ${count.value})`);
    return { value: text.value, range: [text.range![0], end] };
  },
  examples: { "left('hearth', 4)": 'hear' },
});

export const right = defineScalar({
  name: 'right',
  doc: 'The given number of characters from the end.',
  params: [STRING, INT],
  returns: STRING,
  ...TOTAL,
  scalar: (text: string, count: number) => (count > 0 ? partOf(text, -count, count) : ''),
  emit([text, count], { constant, local }) {
    const start = local(js`${constant(skipCharactersBack)}(${textArguments(text)}, ${count.value})`);
    return { value: text.value, range: [start, text.range![1]] };
  },
  examples: { "right('hearth', 5)": 'earth' },
});

export const overlay = defineScalar({
  name: 'overlay',
  doc: 'Writes the second argument over the first from a position, in place of its own length or the given one.',
  display: withDefaults(3, '-1'),
  params: [[STRING, BINARY], [STRING, BINARY], INT, INT],
  optional: 1,
  coerce: (args) => (args[0].type.kind === args[1].type.kind ? args.map(({ type }) => type) : undefined),
  returns: firstType,
  ...TOTAL,
  scalar(value: string | Uint8Array, part: string | Uint8Array, position: number, count: number = -1) {
    const replaced = count >= 0 ? count : itemsOf(part).length;
    const parts = [partOf(value, 1, position - 1), part, partOf(value, position + replaced)];
    return typeof value === 'string' ? parts.join('') : Buffer.concat(parts as Uint8Array[]);
  },
  examples: { "overlay('hearth' PLACING 'l' FROM 4)": 'health' },
});
