// Functions that take a regular expression, in Java's syntax.
import { SqlError } from '../../core/errors.js';
import { arrayType, BOOLEAN, INT, mapType, STRING } from '../../core/types.js';
import { mapBuilder } from '../collection/shared.js';
import { constantOrNull, positiveConstant } from '../constants.js';
import { defineScalar, withDefaults } from '../definition.js';
import { ONLY_STRING } from '../parameters.js';
import { type Match, type Pattern, patternOf } from './pattern.js';

const MATCHING = { costly: true, nullable: 'withArguments' } as const;

export const rlike = defineScalar({
  name: 'rlike',
  aliases: ['regexp', 'regexp_like'],
  doc: 'Whether a regular expression matches anywhere in a string. Also written `text RLIKE pattern`.',
  display: (args, name) => `${name.toUpperCase()}(${args.join(', ')})`,
  params: [STRING, STRING],
  returns: BOOLEAN,
  ...MATCHING,
  scalar: (text: string, source: string) => patternOf(source).test(text),
  examples: { "rlike('flat 12', '[0-9]+$')": 'true' },
});

function groupOf(match: Match, index: number, { groupCount }: Pattern): string {
  if (index >= 0 && index <= groupCount) return match.group(index) ?? '';
  throw new SqlError(
    'INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX',
    `The pattern has groups 0 to ${groupCount}, but no group ${index}.`,
  );
}

export const regexpExtract = defineScalar({
  name: 'regexp_extract',
  doc: 'A group of the first match, by default group 1, or an empty string.',
  display: withDefaults(2, '1'),
  params: [STRING, STRING, INT],
  optional: 1,
  returns: STRING,
  ...MATCHING,
  scalar(text: string, source: string, index: number = 1) {
    const pattern = patternOf(source);
    const match = pattern.find(text);
    return match ? groupOf(match, index, pattern) : '';
  },
  examples: { "regexp_extract('w=40 h=25', 'h=([0-9]+)')": '25' },
});

export const regexpExtractAll = defineScalar({
  name: 'regexp_extract_all',
  doc: 'A group of each match, by default group 1.',
  display: withDefaults(2, '1'),
  params: [STRING, STRING, INT],
  optional: 1,
  returns: arrayType(STRING),
  ...MATCHING,
  scalar(text: string, source: string, index: number = 1) {
    const pattern = patternOf(source);
    return pattern.findAll(text).map((match) => groupOf(match, index, pattern));
  },
  examples: { "regexp_extract_all('w=40 h=25', '=([0-9]+)')": '[40, 25]' },
});

export const regexpSubstr = defineScalar({
  name: 'regexp_substr',
  doc: 'The first match, or NULL.',
  params: [STRING, STRING],
  returns: STRING,
  costly: true,
  scalar: (text: string, source: string) => patternOf(source).find(text)?.group(0) || null,
  examples: { "regexp_substr('w=40', '[0-9]+')": '40' },
});

export const regexpCount = defineScalar({
  name: 'regexp_count',
  doc: 'The number of matches.',
  params: [STRING, STRING],
  returns: INT,
  ...MATCHING,
  scalar: (text: string, source: string) => patternOf(source).findAll(text).length,
  examples: { "regexp_count('w=40 h=25', '[0-9]+')": '2' },
});

export const regexpInstr = defineScalar({
  name: 'regexp_instr',
  doc: 'The position of the first match, or 0.',
  display: withDefaults(2, '0'),
  params: [STRING, STRING, INT],
  optional: 1,
  returns: INT,
  ...MATCHING,
  scalar: (text: string, source: string) => (patternOf(source).find(text)?.start ?? -1) + 1,
  examples: { "regexp_instr('w=40', '[0-9]')": '3' },
});

/** Fills in `$1` and named groups. A backslash makes the next character plain. */
function expanded(replacement: string, match: Match, { groupCount, names }: Pattern): string {
  if (!/[\\$]/.test(replacement)) return replacement;
  return replacement.replace(/\\(.)|\$(\d+)|\$\{(\w+)\}|[\\$]/gs, (_, plain?: string, digits = '', name?: string) => {
    if (plain !== undefined) return plain;
    let length = digits.length;
    while (length > 1 && Number(digits.slice(0, length)) > groupCount) length--;
    const group = digits ? Number(digits.slice(0, length)) : names.get(name!);
    if (group !== undefined && group <= groupCount) return (match.group(group) ?? '') + digits.slice(length);
    throw new SqlError(
      'INVALID_REGEXP_REPLACE',
      `The replacement '${replacement}' names no group of the pattern. Put a backslash before a plain $ or backslash.`,
    );
  });
}

export const regexpReplace = defineScalar({
  name: 'regexp_replace',
  doc: 'Replaces each match from a position on. In the replacement, `$1` is the first group.',
  display: withDefaults(3, '1'),
  params: [STRING, STRING, STRING, INT],
  optional: 1,
  returns([, , , position]) {
    if (position && constantOrNull(position, 'The position') !== null) positiveConstant(position, 'The position');
    return STRING;
  },
  ...MATCHING,
  scalar(text: string, source: string, replacement: string, position: number = 1) {
    const pattern = patternOf(source);
    if (position > 1 && position > text.length) return text;
    const start = position - 1;
    const rest = text.slice(start);
    const isPlain = !/[\\$]/.test(replacement);
    let result = text.slice(0, start);
    let at = 0;
    for (const match of pattern.findAll(rest)) {
      result += rest.slice(at, match.start) + (isPlain ? replacement : expanded(replacement, match, pattern));
      at = match.end;
    }
    return result + rest.slice(at);
  },
  examples: { "regexp_replace('w=40', '(.)=(.*)', '$2 $1')": '40 w' },
});

function splitAt(text: string, source: string, limit = -1): string[] {
  if (source !== '' || text === '') return patternOf(source).split(text, limit);
  const characters = [...text];
  return limit > 0 && limit < characters.length
    ? [...characters.slice(0, limit - 1), characters.slice(limit - 1).join('')]
    : characters;
}

export const split = defineScalar({
  name: 'split',
  doc: 'The parts between matches, and at most the given number of them if that is positive.',
  display: withDefaults(2, '-1'),
  params: [STRING, STRING, INT],
  optional: 1,
  returns: arrayType(STRING, false),
  ...MATCHING,
  scalar: splitAt,
  examples: { "split('a1b22c', '[0-9]+')": '[a, b, c]' },
});

export const strToMap = defineScalar({
  name: 'str_to_map',
  doc: 'Reads a map. The patterns between entries and between a key and its value are `,` and `:` by default.',
  display: withDefaults(1, ',', ':'),
  params: [ONLY_STRING, ONLY_STRING, ONLY_STRING],
  optional: 2,
  returns: mapType(STRING, STRING),
  ...MATCHING,
  bind({ type }) {
    const build = mapBuilder(type);
    return (text: string, between: string = ',', within: string = ':') =>
      build(splitAt(text, between).map((entry) => [...splitAt(entry, within, 2), null]));
  },
  examples: { "str_to_map('w:40,h')": '{w -> 40, h -> null}' },
});
