// Between JSON and typed values, by the rules of Spark's functions.

import { decimalText, fitDecimal, parseDecimal } from '../../core/decimal.js';
import { JsonNumber } from '../../core/json-reader.js';
import {
  type DataType,
  isAnsiInterval,
  isDatetime,
  isFloating,
  isIntegral,
  isNumeric,
  STRING,
} from '../../core/types.js';
import { bufferOf, formatValue, shortestFloat } from '../../core/value-text.js';
import type { MapValue, Value } from '../../core/values.js';
import { converterOf } from '../cast/converters.js';
import { rangeTest } from '../ranges.js';
import type { JsonConverter } from './json-conversion.js';
import { doubleJson, quoteJson, unquotedJson } from './json-text.js';
import type { RecordOptions } from './record-options.js';

const NON_NUMERIC = /^(?:NaN|[+-]?Infinity|[+-]INF)$/;

function numberConverter(type: DataType, options: RecordOptions): JsonConverter {
  if (isFloating(type)) {
    const takesWords = options.flag('allowNonNumericNumbers', true);
    return (json) => {
      const number = takesWords && typeof json === 'string' && NON_NUMERIC.test(json) ? new JsonNumber(json) : json;
      if (!(number instanceof JsonNumber)) return undefined;
      return type.kind === 'float' ? Math.fround(number.value) : number.value;
    };
  }
  if (type.kind === 'decimal') {
    return (json) => {
      const parsed = parseDecimal(
        json instanceof JsonNumber ? json.text : typeof json === 'string' ? json.replaceAll(',', '') : '',
      );
      return parsed && fitDecimal(parsed, type);
    };
  }
  const fits = rangeTest(type);
  return (json) => {
    const value = json instanceof JsonNumber && json.isWhole ? BigInt(json.text) : undefined;
    return value === undefined || !fits(value) ? undefined : type.kind === 'bigint' ? value : Number(value);
  };
}

/** For a type that is not nested. */
export function scalarConverter(type: DataType, options: RecordOptions): JsonConverter {
  if (isNumeric(type)) return numberConverter(type, options);
  if (isDatetime(type)) {
    const read = options.datetimeReader(type);
    return (json) => {
      if (typeof json === 'string') return read(json);
      return type.kind === 'timestamp' && json instanceof JsonNumber && json.isWhole
        ? BigInt.asIntN(64, BigInt(json.text) * 1_000_000n)
        : undefined;
    };
  }
  switch (type.kind) {
    case 'void':
      return () => null;
    case 'string':
      return unquotedJson;
    case 'boolean':
      return (json) => (typeof json === 'boolean' ? json : undefined);
    case 'binary':
      return (json) =>
        typeof json === 'string' && json.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(json)
          ? Buffer.from(json, 'base64')
          : undefined;
    default: {
      const convert = converterOf(STRING, type, options.zone, true);
      return (json) => (typeof json === 'string' ? (convert(json) ?? undefined) : undefined);
    }
  }
}

/** `indent` is the line break and the spaces before the enclosing object's keys, or empty for compact text. */
type JsonWriter = (value: Value, indent: string) => string;

const deeper = (indent: string) => indent && `${indent}  `;

function objectText(entries: readonly (readonly [string, string])[], indent: string): string {
  const members = entries.map(([key, text]) => `${deeper(indent)}${quoteJson(key)}${indent ? ' : ' : ':'}${text}`);
  return `{${members}${members.length === 0 ? indent && ' ' : indent}}`;
}

/** Spark writes a key as Java prints the value that it stores. */
function keyText(key: Value, type: DataType, options: RecordOptions): string {
  if (type.kind === 'struct')
    return `[${(key as Value[]).map((child, i) => keyText(child, type.fields[i].type, options))}]`;
  if (type.kind === 'array') return `[${(key as Value[]).map((child) => keyText(child, type.element, options))}]`;
  return isDatetime(type) || isAnsiInterval(type) ? String(key) : formatValue(key, type, options.zone);
}

function presentWriter(type: DataType, options: RecordOptions): JsonWriter {
  if (isIntegral(type) || type.kind === 'boolean') return String;
  if (isDatetime(type)) {
    const write = options.datetimeWriter(type);
    return (value) => quoteJson(write(value));
  }
  switch (type.kind) {
    case 'double':
      return (value) => doubleJson(value as number);
    case 'float':
      return (value) => doubleJson(shortestFloat(value as number));
    case 'decimal':
      return (value) => decimalText(value as bigint, type.scale);
    case 'binary':
      return (value) => `"${bufferOf(value as Uint8Array).toString('base64')}"`;
    case 'array': {
      const write = jsonWriter(type.element, options);
      return (value, indent) => {
        const items = (value as Value[]).map((item) => (indent && ' ') + write(item, indent));
        return `[${items}${indent && ' '}]`;
      };
    }
    case 'map': {
      const write = jsonWriter(type.value, options);
      return (value, indent) =>
        objectText(
          (value as MapValue).map(([key, item]) => [keyText(key, type.key, options), write(item, deeper(indent))]),
          indent,
        );
    }
    case 'struct': {
      const writers = type.fields.map((child) => jsonWriter(child.type, options));
      const skipsNulls = options.flag('ignoreNullFields', true);
      return (value, indent) =>
        objectText(
          (value as Value[]).flatMap((item, i) =>
            item === null && skipsNulls ? [] : [[type.fields[i].name, writers[i](item, deeper(indent))] as const],
          ),
          indent,
        );
    }
    default:
      return (value) => quoteJson(formatValue(value, type, options.zone));
  }
}

export function jsonWriter(type: DataType, options: RecordOptions): JsonWriter {
  const write = presentWriter(type, options);
  return (value, indent) => (value === null ? 'null' : write(value, indent));
}
