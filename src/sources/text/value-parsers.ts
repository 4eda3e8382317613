// From the text of a CSV field or JSON string to a value of a column's type.
import { parserOf as patternParser } from '../../core/datetime-pattern-parse.js';
import type { Expiry } from '../../core/expiry.js';
import { timeZone } from '../../core/time-zone.js';
import { type DataType, isDatetime, isFloating, isNumeric, STRING, typeSql } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { converterOf } from '../../functions/cast/converters.js';
import { PATTERN_OPTIONS } from '../../functions/formats/record-options.js';
import type { Options } from '../../logical/syntax.js';
import { choiceOption, flagOption, textOption } from '../options.js';
import { type DateSpelling, isoDatetime, type NumberSpelling, plainNumber, type Spelling } from './spellings.js';

/** Gives null for text that is not a value of the type. */
export type TextParser = (text: string) => Value;

export const patternFor = ({ kind }: DataType, options: Options) =>
  PATTERN_OPTIONS[kind] && textOption(options, PATTERN_OPTIONS[kind]);
export const zoneOf = (options: Options) => timeZone(options.timezone ?? 'UTC');
export const dateSpellingOf = (options: Options) => choiceOption(options, 'dateOrder', ['dmy', 'mdy', 'ymd']);

export function numberSpellingOf(options: Options): NumberSpelling | undefined {
  const separator = choiceOption(options, 'decimalSeparator', ['.', ',']);
  return separator && (separator === '.' ? 'point' : 'comma');
}

/** Whether the options make the text a spelling of NaN or of an infinity. */
export const isSpecialNumber = (text: string, { nanvalue, positiveinf, negativeinf }: Options) =>
  text === nanvalue || text === positiveinf || text === negativeinf;

function patternedParser({ kind }: DataType, pattern: string, options: Options): TextParser {
  const parser = patternParser(pattern);
  const zone = zoneOf(options);
  if (kind === 'timestamp') return (text) => parser.timestamp(text, zone) ?? null;
  return (text) => (kind === 'date' ? parser.date(text) : parser.local(text)) ?? null;
}

function datetimeParser(type: DataType, options: Options, cast: TextParser, inferred?: DateSpelling): TextParser {
  const pattern = patternFor(type, options);
  if (pattern && !inferred) {
    const parse = patternedParser(type, pattern, options);
    return flagOption(options, 'enableDateTimeParsingFallback') ? (text) => parse(text) ?? cast(text) : parse;
  }
  const spelling = inferred ?? dateSpellingOf(options) ?? 'ymd';
  return (text) => cast(text) ?? cast(isoDatetime(text.trim(), spelling) ?? '');
}

export function textParser(type: DataType, options: Options, inferred?: Spelling, expiry?: Expiry): TextParser {
  if (type.kind === 'void') return () => null;
  const cast = converterOf(STRING, type, zoneOf(options).notingIn(expiry), true);
  if (isDatetime(type)) return datetimeParser(type, options, cast, inferred as DateSpelling | undefined);
  if (!isNumeric(type)) return cast;
  const spelling = (inferred as NumberSpelling | undefined) ?? numberSpellingOf(options);
  const special = new Map([
    [textOption(options, 'nanValue'), Number.NaN],
    [textOption(options, 'positiveInf'), Number.POSITIVE_INFINITY],
    [textOption(options, 'negativeInf'), Number.NEGATIVE_INFINITY],
  ]);
  return (text) => {
    if (isFloating(type) && special.has(text)) return special.get(text)!;
    const plain = spelling && plainNumber(text.trim(), spelling);
    return spelling === 'comma' && !plain && text.includes('.') ? null : cast(plain ?? text);
  };
}

const MAX_SHOWN_CHARACTERS = 60;

export function notValid(text: string, type: DataType): string {
  const shown = text.length > MAX_SHOWN_CHARACTERS ? `${text.slice(0, MAX_SHOWN_CHARACTERS)}...` : text;
  const option = isDatetime(type)
    ? PATTERN_OPTIONS[type.kind]
    : isNumeric(type) && /\d,\d/.test(text) && 'decimalSeparator';
  return `'${shown}' is not a valid ${typeSql(type)}${option ? ` (the option \`${option}\` says how it is written)` : ''}`;
}
