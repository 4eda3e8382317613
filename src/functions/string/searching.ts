// Finding, replacing and splitting at plain text.

import { viewOf } from '../../columnar/select.js';
import { FALSE, js } from '../../core/code.js';
import { BYTES_PER_ELEMENT } from '../../core/heap-guard.js';
import { arrayType, BOOLEAN, INT, STRING } from '../../core/types.js';
import { calling, emitCall, emitConstantText, emitWritten } from '../code.js';
import { joinedTexts } from '../collection/shapes.js';
import { zeroIndex } from '../collection/shared.js';
import { defineScalar, TOTAL, withDefaults } from '../definition.js';
import { ONLY_BINARY } from '../parameters.js';
import { asciiConstant, endsWithBytes, indexOfBytes, startsWithBytes } from './bytes.js';
import { characterCount, unitOffset } from './characters.js';
import { cutAtOccurrence, endOfPart, positionInList, positionOfBytes, startOfPart } from './parts.js';
import { byteMapOf, emitJoin, REMOVED, writeMapped, writeReplaced } from './writers.js';

function holding(
  name: string,
  where: string,
  holds: (text: string, part: string) => boolean,
  holdsBytes: typeof startsWithBytes,
  part: string,
) {
  const shared = { returns: BOOLEAN, ...TOTAL, emit: calling(holdsBytes) };
  return defineScalar({
    name,
    doc: `Whether a string or a binary value has the second argument ${where}.`,
    overloads: [
      { params: [STRING, STRING], ...shared, scalar: holds },
      {
        params: [ONLY_BINARY, ONLY_BINARY],
        ...shared,
        scalar: (a: Uint8Array, b: Uint8Array) => holdsBytes(viewOf(a), 0, a.length, viewOf(b), 0, b.length),
      },
    ],
    examples: { [`${name}('hearth', '${part}')`]: 'true', [`${name}('hearth', 'hh')`]: 'false' },
  });
}

const containsBytes: typeof startsWithBytes = (text, start, end, part, from, to) =>
  indexOfBytes(text, start, end, part, from, to) >= 0;

export const tests = [
  holding('startswith', 'at its start', (text, part) => text.startsWith(part), startsWithBytes, 'he'),
  holding('endswith', 'at its end', (text, part) => text.endsWith(part), endsWithBytes, 'th'),
  holding('contains', 'in it', (text, part) => text.includes(part), containsBytes, 'art'),
];

function positionOf(text: string, part: string, from = 1): number {
  if (part === '') return 1;
  const at = text.indexOf(part, from === 1 ? 0 : unitOffset(text, from - 1));
  return at < 0 ? 0 : characterCount(text.slice(0, at)) + 1;
}

export const instr = defineScalar({
  name: 'instr',
  doc: 'The first position of the second argument in the first, or 0.',
  params: [STRING, STRING],
  returns: INT,
  ...TOTAL,
  scalar: positionOf,
  emit: ([text, part], emitter) => emitCall(emitter, positionOfBytes, text, part, js`1`),
  examples: { "instr('añejo', 'jo')": '4' },
});

export const locate = defineScalar({
  name: 'locate',
  aliases: ['position'],
  doc: 'The first position of the first argument in the second, at or after the given one, or 0.',
  display: withDefaults(2, '1'),
  params: [STRING, STRING, INT],
  optional: 1,
  returns: INT,
  nullable: ([part, text]) => part.nullable || text.nullable,
  neverFails: true,
  seesNulls: true,
  scalar(part: string | null, text: string | null, from: number | null = 1) {
    if (from === null) return 0;
    if (part === null || text === null) return null;
    return from < 1 ? 0 : positionOf(text, part, from);
  },
  emitWithNulls([part, text, from = { value: js`1`, isNull: FALSE }], emitter) {
    const isNull = emitter.local(js`!${from.isNull} && (${part.isNull} || ${text.isNull})`);
    const position = emitCall(emitter, positionOfBytes, text, part, from);
    return { value: emitter.local(js`${isNull} || ${from.isNull} ? 0 : ${position}`), isNull };
  },
  examples: { "position('' IN 'hearth')": '1', "locate('h', 'hearth', 2)": '6' },
});

export const findInSet = defineScalar({
  name: 'find_in_set',
  doc: 'The position of a string in a list that commas separate, or 0.',
  params: [STRING, STRING],
  returns: INT,
  ...TOTAL,
  scalar: (item: string, list: string) => list.split(',').indexOf(item) + 1,
  emit: calling(positionInList),
  examples: { "find_in_set('elm', 'oak,elm')": '2' },
});

function occurrencesOf(part: string, text: string): number {
  let count = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) count++;
  return count;
}

export const replace = defineScalar({
  name: 'replace',
  doc: 'Replaces each occurrence of the second argument by the third, or removes it.',
  display: withDefaults(2, ''),
  params: [STRING, STRING, STRING],
  optional: 1,
  returns: STRING,
  ...TOTAL,
  scalar: (text: string, part: string, replacement: string = '') =>
    part === '' ? text : text.replaceAll(part, replacement.replaceAll('$', '$$$$')),
  resultBytes: (_call, text: string, part: string, replacement: string = '') =>
    replacement.length > part.length && part !== '' ? occurrencesOf(part, text) * replacement.length * 2 : 0,
  emit: ([text, part, by], emitter) =>
    emitWritten(emitter, writeReplaced, text, part, by ?? emitConstantText('', emitter)),
  examples: { "replace('a-b-c', '-', '+')": 'a+b+c' },
});

export const translate = defineScalar({
  name: 'translate',
  doc: 'Replaces each character of the second argument by its counterpart in the third, or removes it if it has none.',
  params: [STRING, STRING, STRING],
  returns: STRING,
  ...TOTAL,
  scalar(text: string, from: string, to: string) {
    const sources = [...from];
    const targets = [...to];
    let result = '';
    for (const character of text) {
      const index = sources.indexOf(character);
      result += index < 0 ? character : (targets[index] ?? '');
    }
    return result;
  },
  emit([text], emitter, { args }) {
    const [from, to] = args.slice(1).map(asciiConstant);
    if (from === undefined || to === undefined) return undefined;
    const map = byteMapOf((byte) => {
      const index = from.indexOf(String.fromCharCode(byte));
      return index < 0 ? byte : (to.codePointAt(index) ?? REMOVED);
    });
    return emitWritten(emitter, writeMapped, text, emitter.constant(map));
  },
  examples: { "translate('hearth', 'eh', 'E')": 'Eart' },
});

export const substringIndex = defineScalar({
  name: 'substring_index',
  doc: 'The text before the nth separator, or after the nth from the end if n is negative.',
  params: [STRING, STRING, INT],
  returns: STRING,
  ...TOTAL,
  scalar(text: string, separator: string, count: number) {
    if (separator === '' || count === 0) return '';
    // Occurrences may overlap, so this is no split.
    let at = count > 0 ? -1 : text.length;
    for (let found = 0; found < Math.abs(count); found++) {
      if (count > 0) at = text.indexOf(separator, at + 1);
      else at = at > 0 ? text.lastIndexOf(separator, at - 1) : -1;
      if (at < 0) return text;
    }
    return count > 0 ? text.slice(0, at) : text.slice(at + separator.length);
  },
  emit([text, separator, count], emitter) {
    const cut = emitter.local(emitCall(emitter, cutAtOccurrence, text, separator, count));
    const start = emitter.local(js`${count.value} > 0 ? ${text.range![0]} : ${cut}`);
    return { value: text.value, range: [start, emitter.local(js`${count.value} > 0 ? ${cut} : ${text.range![1]}`)] };
  },
  examples: { "substring_index('a/b/c', '/', -2)": 'b/c' },
});

export const splitPart = defineScalar({
  name: 'split_part',
  doc: 'The nth part between separators, counted from the end if n is negative, or an empty string.',
  params: [STRING, STRING, INT],
  returns: STRING,
  nullable: 'withArguments',
  scalar(text: string, separator: string, position: number) {
    if (position === 0) throw zeroIndex();
    return (separator === '' ? [text] : text.split(separator)).at(position > 0 ? position - 1 : position) ?? '';
  },
  resultBytes: (_call, text: string, separator: string) =>
    separator === '' ? 0 : occurrencesOf(separator, text) * BYTES_PER_ELEMENT,
  emit([text, separator, position], emitter) {
    emitter.require(js`${position.value} !== 0`);
    const start = emitter.local(emitCall(emitter, startOfPart, text, separator, position));
    const end = emitter.local(emitCall(emitter, endOfPart, text.value, start, text.range![1], separator));
    return { value: text.value, range: [start, end] };
  },
  examples: { "split_part('a/b/c', '/', 2)": 'b' },
});

export const concatWs = defineScalar({
  name: 'concat_ws',
  doc: 'Joins strings, and the elements of arrays, with the first argument between them. NULLs are skipped.',
  params: [STRING],
  rest: [STRING, arrayType(STRING)],
  returns: STRING,
  nullable: ([separator]) => separator.nullable,
  neverFails: true,
  seesNulls: true,
  scalar: (separator: string | null, ...parts: (string | null | (string | null)[])[]) =>
    separator === null
      ? null
      : parts
          .flat()
          .filter((part) => part !== null)
          .join(separator),
  emitWithNulls: emitJoin,
  bindVector: () => joinedTexts,
  examples: { "concat_ws('/', 'a', NULL, array('b', 'c'))": 'a/b/c' },
});
