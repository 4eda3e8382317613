// Lengths, parts and case of strings. Positions count code points from 1.

import type { Code } from '../../core/code.js';
import { integer, js } from '../../core/code.js';
import type { DataType } from '../../core/types.js';
import { BINARY, INT, STRING } from '../../core/types.js';
import { MAX_INT } from '../../core/values.js';
import type { Emitter, Operand } from '../code.js';
import { byAscii, emitCall, writing } from '../code.js';
import { defineScalar, firstType, TOTAL, withDefaults } from '../definition.js';
import { countCharacters, skipCharactersBack } from './bytes.js';
import { charactersOf } from './characters.js';
import { substringEnd, substringStart } from './parts.js';
import { emitRecased, TO_LOWER, TO_UPPER, writeCapitalized } from './recase.js';
import { emitConcat } from './writers.js';

const itemsOf = (value: string | Uint8Array) => (typeof value === 'string' ? charactersOf(value) : value);

function partOf(value: string | Uint8Array, position: number, count = MAX_INT): string | Uint8Array {
  const items = itemsOf(value);
  const start = position > 0 ? position - 1 : position < 0 ? items.length + position : 0;
  const part = items.slice(Math.max(start, 0), Math.max(start + count, 0));
  return Array.isArray(part) ? part.join('') : part;
}

const byteCountOf = ({ range }: Operand) => js`(${range![1]} - ${range![0]})`;

const emitLength = (text: Operand, type: DataType, emitter: Emitter) =>
  type.kind === 'binary'
    ? byteCountOf(text)
    : byAscii(text, byteCountOf(text), emitCall(emitter, countCharacters, text));

function emitPart(text: Operand, position: Code, count: Code, type: DataType, emitter: Emitter): Operand {
  const [start, end] = text.range!;
  const offsetBy = (inBytes: Code, helper: unknown, ...args: Code[]) =>
    emitter.local(type.kind === 'binary' ? inBytes : byAscii(text, inBytes, emitCall(emitter, helper, text, ...args)));
  const first = emitter.local(js`${position} < 0 ? ${end} + ${position} : ${start} + Math.max(${position} - 1, 0)`);
  const from = offsetBy(js`Math.min(Math.max(${first}, ${start}), ${end}) | 0`, substringStart, position);
  const to = offsetBy(
    js`Math.min(Math.max(${first} + ${count}, ${from}), ${end}) | 0`,
    substringEnd,
    from,
    position,
    count,
  );
  return { value: text.value, range: [from, to], isAscii: text.isAscii };
}

export const length = defineScalar({
  name: 'length',
  aliases: ['len', 'char_length', 'character_length'],
  doc: 'The characters in a string, or the bytes in a binary value.',
  params: [[STRING, BINARY]],
  returns: INT,
  ...TOTAL,
  scalar: (value: string | Uint8Array) => itemsOf(value).length,
  emit: ([text], emitter, { args }) => emitLength(text, args[0].type, emitter),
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
  emit: ([text, position, count], emitter, { type }) =>
    emitPart(text, position.value, count?.value ?? integer(MAX_INT), type, emitter),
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
  emit: emitRecased(TO_UPPER),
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
  emit: emitRecased(TO_LOWER),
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
  emit: writing(writeCapitalized),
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
  emit: ([text, count], emitter, { type }) => emitPart(text, js`1`, count.value, type, emitter),
  examples: { "left('hearth', 4)": 'hear' },
});

export const right = defineScalar({
  name: 'right',
  doc: 'The given number of characters from the end.',
  params: [STRING, INT],
  returns: STRING,
  ...TOTAL,
  scalar: (text: string, count: number) => (count > 0 ? partOf(text, -count, count) : ''),
  emit([text, count], emitter) {
    const start = emitter.local(emitCall(emitter, skipCharactersBack, text, count));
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
  emit([text, part, { value: position }, count], emitter, { type }) {
    const ownLength = emitLength(part, type, emitter);
    const replaced = emitter.local(count ? js`${count.value} >= 0 ? ${count.value} : ${ownLength}` : ownLength);
    const before = emitPart(text, js`1`, js`(${position} - 1)`, type, emitter);
    const after = emitPart(text, js`(${position} + ${replaced})`, integer(MAX_INT), type, emitter);
    return emitConcat([before, part, after], emitter);
  },
  examples: { "overlay('hearth' PLACING 'l' FROM 4)": 'health' },
});
