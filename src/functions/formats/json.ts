// Reading and writing JSON by a schema.

import { baseOf } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import { JsonObject } from '../../core/json-reader.js';
import { containsType, type DataType, isNested, STRING, typeSql } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { writtenTexts } from '../cast/vectors.js';
import { ANY } from '../coercion.js';
import { defineScalar } from '../definition.js';
import { ONLY_STRING } from '../parameters.js';
import { compactJsonWriter, jsonColumns } from './json-columns.js';
import { jsonConverter } from './json-conversion.js';
import { inferJsonType } from './json-schema.js';
import { jsonDialect, parseJson } from './json-text.js';
import { jsonWriter, scalarConverter } from './json-values.js';
import { firstOnly, inference, OPTIONS, withOptions, withSchema } from './record-functions.js';
import { malformedRecord, RecordOptions } from './record-options.js';

const dialectOf = (options: RecordOptions) => jsonDialect((name, initial) => options.flag(name, initial));

function requireJsonSchema(type: DataType): DataType {
  if (!isNested(type))
    throw new SqlError(
      'DATATYPE_MISMATCH.INVALID_JSON_SCHEMA',
      `The schema is a struct, an array or a map, not ${typeSql(type)}.`,
    );
  if (!containsType(type, (part) => part.kind === 'map' && part.key.kind !== 'string')) return type;
  throw new SqlError('DATATYPE_MISMATCH.INVALID_JSON_MAP_KEY_TYPE', 'The keys of a map in JSON are strings.');
}

export const readJson = defineScalar({
  name: '$from_json',
  params: [ONLY_STRING, ANY, OPTIONS],
  returns: ([, schema]) => requireJsonSchema(schema.type),
  seesNulls: true,
  bind({ args, type, zone }) {
    const options = new RecordOptions(args[2].constant, zone);
    const dialect = dialectOf(options);
    const { failsFast } = options;
    const corruptField = options.corruptField(type);
    const wrapsObjects = type.kind === 'array' && type.element.kind === 'struct';
    let mismatches = 0;
    const read = jsonConverter(type, {
      isLenient: false,
      scalarConverter: (scalar) => scalarConverter(scalar, options),
      onMismatch: () => mismatches++,
    });
    return (text: string | null) => {
      if (text === null || /^[ \t\r\n]*$/.test(text)) return null;
      mismatches = 0;
      const json = parseJson(text, dialect) ?? null;
      const value = read(wrapsObjects && json instanceof JsonObject ? [json] : json) ?? null;
      const isMalformed = value === null || mismatches > 0;
      if (isMalformed && failsFast) throw malformedRecord(text);
      if (type.kind !== 'struct') return value;
      const fields = (value as Value[] | null) ?? type.fields.map(() => null);
      return corruptField < 0 ? fields : fields.with(corruptField, isMalformed ? text : null);
    };
  },
  bindVector({ args, type, zone }) {
    const options = new RecordOptions(args[2].constant, zone);
    // Options that are wrong must fail, though no document may come to need them.
    dialectOf(options);
    return options.failsFast ? undefined : jsonColumns(type, options);
  },
});

export const fromJson = withSchema({
  name: 'from_json',
  doc: 'Reads JSON by a schema, with a map of options. What does not fit becomes NULL, unless the option `mode` is FAILFAST.',
  display: (args, name) => (/^\s*map\s*</i.test(args[1]) ? 'entries' : firstOnly(args, name)),
  examples: { 'from_json(\'{"w": 4, "h": "?"}\', \'w INT, h INT\')': '{4, null}' },
});

export const writeJson = defineScalar({
  name: '$to_json',
  params: [ANY, OPTIONS],
  returns([{ type }]) {
    if (isNested(type) || type.kind === 'void') return STRING;
    throw new SqlError(
      'DATATYPE_MISMATCH.INVALID_JSON_SCHEMA',
      `\`to_json\` takes a struct, an array or a map, not ${typeSql(type)}.`,
    );
  },
  bind({ args, zone }) {
    const options = new RecordOptions(args[1].constant, zone);
    const write = jsonWriter(args[0].type, options);
    const indent = options.flag('pretty') ? '\n' : '';
    return (value: Value) => write(value, indent);
  },
  bindVector({ args, zone }) {
    const options = new RecordOptions(args[1].constant, zone);
    if (options.flag('pretty')) return undefined;
    return ([vector], _, context) =>
      writtenTexts(vector, compactJsonWriter(baseOf(vector), args[0].type, options), context);
  },
});

export const toJson = withOptions({
  name: 'to_json',
  doc: 'Writes a struct, an array or a map as JSON, with a map of options. NULL fields are left out.',
  examples: { "to_json(map('sizes', array(4, 9)))": '{"sizes":[4,9]}' },
});

export const inferJson = inference('$schema_of_json', (text, options) => {
  const json = text.trim() === '' ? null : parseJson(text, dialectOf(options));
  if (json !== undefined) return inferJsonType(json, options);
  throw new SqlError('INVALID_ARGUMENT', `'${text}' is not JSON.`);
});

export const schemaOfJson = withOptions({
  name: 'schema_of_json',
  doc: 'The schema of a sample of JSON, with a map of options.',
  examples: { 'schema_of_json(\'{"sizes": [4, 9.5]}\')': 'STRUCT<sizes: ARRAY<DOUBLE>>' },
});
