// Functions that take a regular expression, in Java's syntax.

import { viewOfText } from '../../columnar/text-builder.js';
import { js } from '../../core/code.js';
import { SqlError } from '../../core/errors.js';
import { BYTES_PER_ELEMENT, guardHeap } from '../../core/heap-guard.js';
import type { MapType } from '../../core/types.js';
import { arrayType, BOOLEAN, INT, mapType, STRING } from '../../core/types.js';
import { emitCall, emitConstantText, emitWritten } from '../code.js';
import { mapBuilder } from '../collection/shared.js';
import { constantOrNull, positiveConstant } from '../constants.js';
import type { BoundCall } from '../definition.js';
import { defineScalar, withDefaults } from '../definition.js';
import { orNull } from '../operators/try.js';
import { ONLY_STRING } from '../parameters.js';
import {
  allGroups,
  constantPattern,
  countMatches,
  emitFind,
  emitGroup,
  splitAtMatches,
  splitAtText,
  splitMaps,
  writeReplacedMatches,
} from './byte-matches.js';
import { indexOfBytes, isAsciiRange } from './bytes.js';
import { type Match, type Pattern, patternOf } from './pattern.js';

const MATCHING = { costly: true, nullable: 'withArguments' } as const;

/** The arguments after the text, if the pattern is a valid constant and the others are constants that are not NULL. */
function constantsOf<Rest extends unknown[]>({ args }: BoundCall): [pattern?: Pattern, ...Partial<Rest>] {
  const constants = args.slice(2).map(({ constant }) => constant ?? null);
  return [constants.includes(null) ? undefined : constantPattern(args[1]), ...(constants as Partial<Rest>)];
}

/** The matcher on bytes, if the pattern has one and has this group. */
const matcherOf = (pattern: Pattern | undefined, group = 0) =>
  pattern && group >= 0 && group <= pattern.groupCount ? pattern.onBytes() : undefined;

export const rlike = defineScalar({
  name: 'rlike',
  aliases: ['regexp', 'regexp_like'],
  doc: 'Whether a regular expression matches anywhere in a string. Also written `text RLIKE pattern`.',
  display: (args, name) => `${name.toUpperCase()}(${args.join(', ')})`,
  params: [STRING, STRING],
  returns: BOOLEAN,
  ...MATCHING,
  scalar: (text: string, source: string) => patternOf(source).test(text),
  emit([text], emitter, call) {
    const [pattern] = constantsOf(call);
    if (pattern?.plainText)
      return js`${emitCall(emitter, indexOfBytes, text, emitConstantText(pattern.plainText, emitter))} >= 0`;
    const matcher = matcherOf(pattern);
    return matcher && emitFind(emitter.constant(matcher), text, emitter);
  },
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
  emit([text], emitter, call) {
    const [pattern, index = 1] = constantsOf<[number]>(call);
    const matcher = matcherOf(pattern, index);
    return matcher && emitGroup(matcher, index, text, emitter);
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
  bindVector(call) {
    const [pattern, index = 1] = constantsOf<[number]>(call);
    const matcher = matcherOf(pattern, index);
    return matcher && allGroups(matcher, index);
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
  emit([text], emitter, call) {
    const matcher = matcherOf(constantsOf(call)[0]);
    if (!matcher) return undefined;
    const match = emitGroup(matcher, 0, text, emitter);
    emitter.nullIf(js`${match.range![0]} === ${match.range![1]}`);
    return match;
  },
  examples: { "regexp_substr('w=40', '[0-9]+')": '40' },
});

export const regexpCount = defineScalar({
  name: 'regexp_count',
  doc: 'The number of matches.',
  params: [STRING, STRING],
  returns: INT,
  ...MATCHING,
  scalar: (text: string, source: string) => patternOf(source).count(text),
  emit([text], emitter, call) {
    const matcher = matcherOf(constantsOf(call)[0]);
    if (!matcher) return undefined;
    const count = emitter.local(emitCall(emitter, countMatches, emitter.constant(matcher), text));
    emitter.require(js`${count} >= 0`);
    return count;
  },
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
  emit([text], emitter, call) {
    const matcher = matcherOf(constantsOf(call)[0]);
    if (!matcher) return undefined;
    const isFound = emitFind(emitter.constant(matcher), text, emitter);
    const [start] = text.range!;
    const at = emitter.local(js`${isFound} ? ${emitter.constant(matcher.bounds)}[0] : ${start} - 1`);
    // Java counts UTF-16 units here, which are bytes only in ASCII.
    emitter.require(emitCall(emitter, isAsciiRange, text.value, start, at));
    return js`${at} - ${start} + 1`;
  },
  examples: { "regexp_instr('w=40', '[0-9]')": '3' },
});

/** A replacement as text, and the numbers of the groups that `$1` and names stand for. A backslash makes the next character plain. */
function replacementParts(replacement: string, { groupCount, names }: Pattern): (string | number)[] {
  const tokens = replacement.matchAll(/([^\\$]+)|\\(.)|\$(\d+)|\$\{(\w+)\}|[\\$]/gsu);
  return [...tokens].flatMap(([, text, escaped, digits = '', name]) => {
    if (text !== undefined || escaped !== undefined) return text ?? escaped;
    let length = digits.length;
    while (length > 1 && Number(digits.slice(0, length)) > groupCount) length--;
    const group = digits ? Number(digits.slice(0, length)) : names.get(name);
    if (group !== undefined && group <= groupCount)
      return length < digits.length ? [group, digits.slice(length)] : group;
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
    // A wrong replacement is an error only where there is a match.
    let parts: (string | number)[] | undefined;
    let result = text.slice(0, start);
    let at = 0;
    for (const match of pattern.findAll(rest)) {
      parts ??= replacementParts(replacement, pattern);
      const added = parts.map((part) => (typeof part === 'string' ? part : (match.group(part) ?? ''))).join('');
      guardHeap(added.length * 2);
      result += rest.slice(at, match.start) + added;
      at = match.end;
    }
    return result + rest.slice(at);
  },
  emit([text], emitter, call) {
    const [pattern, replacement, position = 1] = constantsOf<[string, number]>(call);
    const matcher = position === 1 ? matcherOf(pattern) : undefined;
    const parts = matcher && orNull(replacementParts)(replacement!, pattern!);
    if (!parts) return undefined;
    const written = parts.map((part) => (typeof part === 'string' ? viewOfText(part) : part));
    return emitWritten(emitter, writeReplacedMatches, emitter.constant(matcher), emitter.constant(written), text);
  },
  examples: { "regexp_replace('w=40', '(.)=(.*)', '$2 $1')": '40 w' },
});

function splitAt(text: string, source: string, limit = -1): string[] {
  if (source !== '' || text === '') return patternOf(source).split(text, limit);
  guardHeap(text.length * BYTES_PER_ELEMENT);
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
  bindVector(call) {
    const [pattern, limit = -1] = constantsOf<[number]>(call);
    if (pattern?.plainText) return splitAtText(pattern.plainText, limit);
    const matcher = call.args[1].constant === '' ? undefined : matcherOf(pattern);
    return matcher && splitAtMatches(matcher, limit);
  },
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
  bind(call) {
    const build = mapBuilder(call);
    return (text: string, between: string = ',', within: string = ':') =>
      build(splitAt(text, between).map((entry) => [...splitAt(entry, within, 2), null]));
  },
  bindVector({ args, type }) {
    const [between = ',', within = ':'] = args.slice(1).map((arg) => constantPattern(arg)?.plainText ?? '');
    return between && within ? splitMaps(between, within, type as MapType) : undefined;
  },
  examples: { "str_to_map('w:40,h')": '{w -> 40, h -> null}' },
});
