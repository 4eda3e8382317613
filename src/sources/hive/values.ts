// From the text of a field to its value, as Hive's LazySimpleSerDe reads it. What does not fit the type is NULL.

import { MICROS_PER_DAY } from '../../core/calendar.js';
import { parseDate } from '../../core/datetime-text.js';
import { limitOf } from '../../core/declared-types.js';
import type { TimeZone } from '../../core/time-zone.js';
import type { DataType, MapType } from '../../core/types.js';
import { childTypes, isFloating, isIntegral, isNested, STRING } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { groupingKey } from '../../core/values.js';
import { plainBytes } from '../../core/zstd.js';
import { converterOf } from '../../functions/cast/converters.js';
import type { Dialect } from './dialect.js';
import { separatorAt } from './dialect.js';

/** Takes undefined for a field that the line or struct lacks. */
export type FieldParser = (text: string | undefined) => Value;
type Parser = (text: string) => Value;

const WHOLE_NUMBER = /^([+-]?\d+)(?:\.\d*)?$/;
const DECIMAL_NUMBER = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i;
const JAVA_DOUBLE = /^([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)[dDfF]?$|^([+-]?(?:NaN|Infinity))$/;
const DATE_TEXT = /^(\d{4})-(\d\d?)-(\d\d?)$/;
const TIMESTAMP_TEXT = /^(\S+) (\d+):(\d+):(\d+)(?:\.(\d{1,9}))?$/;
const BASE64 = /^[\w+/=\s-]*$/;

/** Stops after `limit` pieces, of which the last has all the rest. */
export function splitAt(text: string, separator: string, { escapeMark }: Dialect, limit = Number.POSITIVE_INFINITY) {
  if (limit === Number.POSITIVE_INFINITY && !(escapeMark && text.includes(escapeMark))) return text.split(separator);
  const pieces: string[] = [];
  let start = 0;
  for (let at = 0; at < text.length && pieces.length + 1 < limit; at++) {
    if (text[at] === separator) {
      pieces.push(text.slice(start, at));
      start = at + 1;
    } else if (text[at] === escapeMark) at++;
  }
  pieces.push(text.slice(start));
  return pieces;
}

function unescaped(text: string, escapeMark: string | undefined): string {
  if (!escapeMark || !text.includes(escapeMark)) return text;
  let result = '';
  for (let at = 0; at < text.length; at++) {
    if (text[at] !== escapeMark || at + 1 === text.length) result += text[at];
    else result += { n: '\n', r: '\r' }[text[++at]] ?? text[at];
  }
  return result;
}

/** As in Java, 30 February is a day in March. */
function dayOf(text: string): number | null {
  const [, year, month, day] = DATE_TEXT.exec(text) ?? [];
  const firstOfMonth = year && Number(day) >= 1 && Number(day) <= 31 ? parseDate(`${year}-${month}-01`) : undefined;
  return firstOfMonth === undefined ? null : firstOfMonth + Number(day) - 1;
}

function localTimeOf(text: string): bigint | null {
  const [, date = '', hours, minutes, seconds, fraction = ''] = TIMESTAMP_TEXT.exec(text.trim()) ?? [];
  const day = dayOf(date);
  if (day === null || hours.length + minutes.length + seconds.length > 9) return null;
  const secondOfDay = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
  return BigInt(day) * MICROS_PER_DAY + BigInt(secondOfDay) * 1_000_000n + BigInt(fraction.padEnd(6, '0').slice(0, 6));
}

function primitiveParser(type: DataType, { escapeMark }: Dialect, zone: TimeZone): Parser {
  if (type.kind === 'void') return () => null;
  if (type.kind === 'string') {
    const length = limitOf(type)?.length ?? Number.POSITIVE_INFINITY;
    const cut = (text: string) => (text.length > length ? [...text].slice(0, length).join('') : text);
    return (text) => cut(unescaped(text, escapeMark));
  }
  const cast = converterOf(STRING, type, zone, true);
  const castOrNull = (text: string | undefined) => (text === undefined ? null : cast(text));
  if (isIntegral(type)) return (text) => castOrNull(WHOLE_NUMBER.exec(text)?.[1]);
  if (isFloating(type)) return (text) => castOrNull(JAVA_DOUBLE.exec(text.trim())?.findLast(Boolean));
  switch (type.kind) {
    case 'decimal':
      return (text) => castOrNull(DECIMAL_NUMBER.exec(text)?.[0]);
    case 'boolean':
      return (text) => castOrNull(/^(?:true|false)$/i.exec(text)?.[0]);
    case 'binary':
      return (text) => plainBytes(Buffer.from(text, BASE64.test(text) ? 'base64' : 'utf8'));
    case 'date':
      return dayOf;
    case 'timestamp_ntz':
      return localTimeOf;
    case 'timestamp':
      return (text) => {
        const local = localTimeOf(text);
        return local === null ? null : zone.fromLocal(local);
      };
    default:
      return cast;
  }
}

/** Of two entries with one key the first counts, and one without a key is left out. */
function mapParser(type: MapType, depth: number, dialect: Dialect, zone: TimeZone): Parser {
  const entrySeparator = separatorAt(dialect, depth);
  const keySeparator = separatorAt(dialect, depth + 1);
  const parseKey = fieldParser(type.key, depth + 2, dialect, zone);
  const parseValue = fieldParser(type.value, depth + 2, dialect, zone);
  return (text) => {
    const entries = new Map<string, Value>();
    for (const entry of text === '' ? [] : splitAt(text, entrySeparator, dialect)) {
      const [keyText, valueText] = splitAt(entry, keySeparator, dialect, 2);
      const key = parseKey(keyText);
      const identity = groupingKey(key, type.key);
      if (key !== null && !entries.has(identity)) entries.set(identity, [key, parseValue(valueText)]);
    }
    return [...entries.values()];
  };
}

function valueParser(type: DataType, depth: number, dialect: Dialect, zone: TimeZone): Parser {
  if (type.kind === 'map') return mapParser(type, depth, dialect, zone);
  if (!isNested(type)) return primitiveParser(type, dialect, zone);
  const separator = separatorAt(dialect, depth);
  const parsers = childTypes(type).map((child) => fieldParser(child, depth + 1, dialect, zone));
  if (type.kind === 'array')
    return (text) => (text === '' ? [] : splitAt(text, separator, dialect).map((item) => parsers[0](item)));
  return (text) => {
    const fields = splitAt(text, separator, dialect);
    return parsers.map((parse, i) => parse(fields[i]));
  };
}

/** `type` keeps the lengths of CHAR and VARCHAR. A column is at depth 1. */
export function fieldParser(type: DataType, depth: number, dialect: Dialect, zone: TimeZone): FieldParser {
  const parse = valueParser(type, depth, dialect, zone);
  return (text) => (text === undefined || text === dialect.nullText ? null : parse(text));
}
