// Reading and writing a line of CSV by a schema.

import { decimalText, digitCount, fitDecimal, parseDecimal } from '../../core/decimal.js';
import { SqlError } from '../../core/errors.js';
import {
  BIGINT,
  BOOLEAN,
  childTypes,
  DATE,
  type DataType,
  DOUBLE,
  decimalType,
  field,
  INT,
  isDatetime,
  isFloating,
  isIntegral,
  isNested,
  MAX_PRECISION,
  STRING,
  type StructType,
  structType,
  TIMESTAMP,
  typeSql,
} from '../../core/types.js';
import { bracketedHex, formatValue } from '../../core/value-text.js';
import type { MapValue, Value } from '../../core/values.js';
import { converterOf } from '../cast/converters.js';
import { ANY, ANY_STRUCT, typeClass } from '../coercion.js';
import { defineScalar } from '../definition.js';
import { ONLY_STRING } from '../parameters.js';
import { lineJoiner, lineSplitter } from './csv-text.js';
import { inference, OPTIONS, withOptions, withSchema } from './record-functions.js';
import { malformedRecord, RecordOptions } from './record-options.js';

/** Gives undefined for text that does not fit. It is stricter than a cast about spaces and words. */
function fieldReader(type: DataType, options: RecordOptions): (text: string) => Value | undefined {
  if (isDatetime(type)) return options.datetimeReader(type);
  if (type.kind === 'boolean') return (text) => (/^(true|false)$/i.test(text) ? /^t/i.test(text) : undefined);
  if (type.kind === 'decimal') {
    return (text) => {
      const parsed = parseDecimal(text.replaceAll(',', ''));
      return parsed && fitDecimal(parsed, type);
    };
  }
  if (isNested(type)) throw new SqlError('UNSUPPORTED_DATATYPE', `A field of CSV cannot be read as ${typeSql(type)}.`);
  const convert = type.kind === 'void' ? () => null : converterOf(STRING, type, options.zone, true);
  if (!isFloating(type))
    return (text) => (isIntegral(type) && !/^[+-]?\d+$/.test(text) ? undefined : (convert(text) ?? undefined));
  const words = new Map([
    [options.text('nanValue') ?? 'NaN', Number.NaN],
    [options.text('positiveInf') ?? 'Inf', Number.POSITIVE_INFINITY],
    [options.text('negativeInf') ?? '-Inf', Number.NEGATIVE_INFINITY],
  ]);
  return (text) => words.get(text) ?? (/\d|NaN|Infinity/.test(text) ? (convert(text) ?? undefined) : undefined);
}

export const readCsv = defineScalar({
  name: '$from_csv',
  params: [ONLY_STRING, ANY, OPTIONS],
  returns([, { type }]) {
    if (type.kind === 'struct') return type;
    throw new SqlError('INVALID_SCHEMA.NON_STRUCT_TYPE', `The schema of CSV is a struct, not ${typeSql(type)}.`);
  },
  nullable: ([text]) => text.nullable,
  seesNulls: true,
  bind({ args, type, zone }) {
    const options = new RecordOptions(args[2].constant, zone);
    const split = lineSplitter(options);
    const { failsFast } = options;
    const corruptField = options.corruptField(type);
    const nullValue = options.text('nullValue') ?? '';
    const readers = (type as StructType).fields
      .filter((_, i) => i !== corruptField)
      .map((child) => fieldReader(child.type, options));
    return (line: string | null) => {
      if (line === null) return null;
      const texts = split(line);
      const values = readers.map((read, i) => ((texts[i] ?? nullValue) === nullValue ? null : read(texts[i]!)));
      const isMalformed = texts.length !== readers.length || values.includes(undefined);
      if (isMalformed && failsFast) throw malformedRecord(line);
      const fields = values.map((value) => value ?? null);
      return corruptField < 0 ? fields : fields.toSpliced(corruptField, 0, isMalformed ? line : null);
    };
  },
});

export const fromCsv = withSchema({
  name: 'from_csv',
  doc: 'Reads a line of CSV by a schema, with a map of options. What does not fit becomes NULL, unless the option `mode` is FAILFAST.',
  examples: { "from_csv('4;ash', 'n INT, tree STRING', map('sep', ';'))": '{4, ash}' },
});

function fieldWriter(type: DataType, options: RecordOptions): (value: Value) => string {
  if (isDatetime(type)) return options.datetimeWriter(type);
  if (type.kind === 'decimal') return (value) => decimalText(value as bigint, type.scale);
  if (type.kind === 'binary') return (value) => bracketedHex(value as Uint8Array);
  const writers = childTypes(type).map((child) => fieldWriter(child, options));
  const nullValue = options.text('nullValue') ?? '';
  const item = (value: Value, index: number, space: string) =>
    value === null ? nullValue && space + nullValue : space + writers[index](value);
  if (type.kind === 'array')
    return (value) => `[${(value as Value[]).map((child, i) => item(child, 0, i > 0 ? ' ' : ''))}]`;
  if (type.kind === 'struct')
    return (value) => `{${(value as Value[]).map((child, i) => item(child, i, i > 0 ? ' ' : ''))}}`;
  if (type.kind === 'map')
    return (value) =>
      `{${(value as MapValue).map(([key, child]) => `${writers[0](key)} ->${item(child, 1, ' ')}`).join(', ')}}`;
  return (value) => formatValue(value, type, options.zone);
}

export const writeCsv = defineScalar({
  name: '$to_csv',
  params: [typeClass('STRUCT', ANY_STRUCT.accepts, structType([])), OPTIONS],
  returns: STRING,
  bind({ args, zone }) {
    const options = new RecordOptions(args[1].constant, zone);
    const join = lineJoiner(options);
    const writers = childTypes(args[0].type).map((type) => fieldWriter(type, options));
    return (values: Value[]) => join(values.map((value, i) => (value === null ? null : writers[i](value)))) || null;
  },
});

export const toCsv = withOptions({
  name: 'to_csv',
  doc: 'Writes a struct as a line of CSV, with a map of options.',
  examples: { "to_csv(struct(4, 'ash, elm'))": '4,"ash, elm"' },
});

function inferredType(text: string | null, options: RecordOptions): DataType {
  if (!text || text === options.text('nullValue')) return STRING;
  const whole = parseDecimal(text.replaceAll(',', ''));
  const exact =
    whole?.scale === 0 && digitCount(whole.unscaled) <= MAX_PRECISION
      ? [decimalType(digitCount(whole.unscaled), 0)]
      : [];
  const mayBeDate =
    options.flag('preferDate', true) && (options.text('dateFormat') !== undefined || /^\d{4}-\d\d-\d\d$/.test(text));
  const candidates = [INT, BIGINT, ...exact, DOUBLE, ...(mayBeDate ? [DATE] : []), TIMESTAMP, BOOLEAN];
  return candidates.find((type) => fieldReader(type, options)(text) !== undefined) ?? STRING;
}

export const inferCsv = inference('$schema_of_csv', (line, options) =>
  structType(lineSplitter(options)(line).map((text, i) => field(`_c${i}`, inferredType(text, options)))),
);

export const schemaOfCsv = withOptions({
  name: 'schema_of_csv',
  doc: 'The schema of a sample line of CSV, with a map of options.',
  examples: { "schema_of_csv('4.5,ash')": 'STRUCT<_c0: DOUBLE, _c1: STRING>' },
});
