// Removing characters at the ends of a string, and adding them.

import { FALSE, TRUE } from '../../core/code.js';
import { BYTES_PER_ELEMENT } from '../../core/heap-guard.js';
import { BINARY, INT, STRING } from '../../core/types.js';
import type { Emitter, Operand } from '../code.js';
import { emitCall, emitConstantText, emitWritten, writing } from '../code.js';
import { checkedLength } from '../collection/shared.js';
import { defineMacro, defineScalar, TOTAL, withDefaults } from '../definition.js';
import { ONLY_BINARY } from '../parameters.js';
import { asciiConstant, byteSetOf, skipMembers, skipMembersBack } from './bytes.js';
import { charactersOf, checkedTextLength } from './characters.js';
import { writePadded, writeRepeated } from './writers.js';

type Side = 'LEADING' | 'TRAILING' | 'BOTH';

function trimmed(text: string, unwanted: string, side: Side): string {
  const characters = charactersOf(text);
  let start = 0;
  let end = characters.length;
  while (side !== 'TRAILING' && start < end && unwanted.includes(characters[start])) start++;
  while (side !== 'LEADING' && start < end && unwanted.includes(characters[end - 1])) end--;
  const part = characters.slice(start, end);
  return typeof part === 'string' ? part : part.join('');
}

function emitTrimmed(text: Operand, unwanted: string | undefined, side: Side, emitter: Emitter): Operand | undefined {
  if (unwanted === undefined) return undefined;
  const set = emitter.constant(byteSetOf(unwanted));
  const [first, last] = text.range!;
  const start = side === 'TRAILING' ? first : emitter.local(emitCall(emitter, skipMembers, text, set));
  const end =
    side === 'LEADING' ? last : emitter.local(emitCall(emitter, skipMembersBack, text.value, start, last, set));
  return { value: text.value, range: [start, end] };
}

const trimming = (name: string, side: Side, where: string, example: string) =>
  defineScalar({
    name,
    doc: `Removes spaces from ${where} of the last argument, or any of the characters in the one before it.`,
    display: ([first, text]) => (text === undefined ? `${name}(${first})` : `TRIM(${side} ${first} FROM ${text})`),
    overloads: [
      {
        params: [STRING],
        returns: STRING,
        ...TOTAL,
        scalar: (text: string) => trimmed(text, ' ', side),
        emit: ([text], emitter) => emitTrimmed(text, ' ', side, emitter),
      },
      {
        params: [STRING, STRING],
        returns: STRING,
        ...TOTAL,
        scalar: (unwanted: string, text: string) => trimmed(text, unwanted, side),
        emit: ([, text], emitter, { args }) => emitTrimmed(text, asciiConstant(args[0]), side, emitter),
      },
    ],
    examples: { [`${name}('*', '*ash*')`]: example, [`replace(${name}(' ash '), ' ', '*')`]: example },
  });

export const trims = [
  trimming('trim', 'BOTH', 'both ends', 'ash'),
  trimming('ltrim', 'LEADING', 'the start', 'ash*'),
  trimming('rtrim', 'TRAILING', 'the end', '*ash'),
];

export const btrim = defineMacro({
  name: 'btrim',
  doc: 'Removes spaces from both ends of the first argument, or any of the characters in the second.',
  arity: [1, 2],
  expand: (args, { apply }) => apply('trim', args.toReversed()),
  examples: { "btrim('-ash+', '+-')": 'ash' },
});

function padded<T>(items: readonly T[], length: number, filler: readonly T[], atStart: boolean): T[] {
  if (length <= items.length || filler.length === 0) return items.slice(0, Math.max(length, 0));
  const fill = Array.from({ length: checkedLength(length, 'pad') - items.length }, (_, i) => filler[i % filler.length]);
  return atStart ? [...fill, ...items] : [...items, ...fill];
}

const padding = (name: string, atStart: boolean, example: string) =>
  defineScalar({
    name,
    doc: `Cuts a string to a length, or fills it at the ${atStart ? 'start' : 'end'} with spaces or the third argument.`,
    display: withDefaults(2, ' '),
    overloads: [
      {
        params: [ONLY_BINARY, INT, ONLY_BINARY],
        columnName: (args) => withDefaults(2, "X'00'")(args, name),
        optional: 1,
        returns: BINARY,
        nullable: 'withArguments',
        resultBytes: (_call, _: Uint8Array, length: number, filler?: Uint8Array) =>
          filler?.length === 0 ? 0 : checkedLength(length, 'pad') * BYTES_PER_ELEMENT,
        scalar: (bytes: Uint8Array, length: number, filler: Uint8Array = Uint8Array.of(0)) =>
          Uint8Array.from(padded([...bytes], length, [...filler], atStart)),
      },
      {
        params: [STRING, INT, STRING],
        optional: 1,
        returns: STRING,
        nullable: 'withArguments',
        scalar(text: string, length: number, filler: string = ' ') {
          if (typeof charactersOf(text + filler) !== 'string')
            return padded([...text], length, [...filler], atStart).join('');
          const cut = text.slice(0, Math.max(checkedTextLength(length), 0));
          return atStart ? cut.padStart(length, filler) : cut.padEnd(length, filler);
        },
        resultBytes: (_call, text: string, length: number, filler: string = ' ') =>
          filler === ''
            ? 0
            : checkedTextLength(length) * (typeof charactersOf(text + filler) === 'string' ? 2 : BYTES_PER_ELEMENT),
        emit: ([text, length, filler], emitter) =>
          emitWritten(
            emitter,
            writePadded,
            atStart ? TRUE : FALSE,
            text,
            length,
            filler ?? emitConstantText(' ', emitter),
          ),
      },
    ],
    examples: { [`${name}('ash', 6, '-+')`]: example },
  });

export const pads = [padding('lpad', true, '-+-ash'), padding('rpad', false, 'ash-+-')];

export const repeat = defineScalar({
  name: 'repeat',
  doc: 'A string the given number of times.',
  params: [STRING, INT],
  returns: STRING,
  nullable: 'withArguments',
  scalar: (text: string, count: number) => (checkedTextLength(text.length * count) > 0 ? text.repeat(count) : ''),
  resultBytes: (_call, text: string, count: number) => checkedTextLength(text.length * count) * 2,
  emit: writing(writeRepeated),
  examples: { "repeat('ho', 3)": 'hohoho' },
});

export const space = defineMacro({
  name: 'space',
  doc: 'The given number of spaces.',
  arity: [1, 1],
  expand: ([count], { call, literal }) => call('repeat', literal(' ', STRING), count),
  examples: { "concat('a', space(2), 'b')": 'a  b' },
});
