// The types and values that clients send.

import { SqlError, unsupported } from '../../core/errors.js';
import * as types from '../../core/types.js';
import type { Literal } from '../../logical/expression.js';
import { literal } from '../../logical/expression.js';
import { parseDataType, parseSchema } from '../../parser/parse.js';
import { constantOfWire } from '../../remote/literals.js';
import type { WireLiteral, WireType } from '../../remote/protocol.js';
import { typeOfWire } from '../../remote/types.js';
import type { SparkType } from '../../sources/parquet/spark-schema.js';
import { required } from './messages.js';
import { refusalOf } from './refusals.js';

const lacking = (typeName: string) => unsupported(`The data type ${typeName}`);

export const typeOf = (wire: WireType) => typeOfWire(required(wire, 'a type'), lacking);

export function constantIn(wire: WireLiteral): Literal {
  const { value, type } = constantOfWire(required(wire, 'a value'), typeOf);
  return literal(value, type);
}

export function fieldsIn(type: types.DataType): readonly types.Field[] {
  if (type.kind === 'struct') return type.fields;
  throw new SqlError('INVALID_SCHEMA.NON_STRUCT_TYPE', `A schema is a list of columns, not ${types.typeSql(type)}.`);
}

function typeOfJson(json: SparkType): types.DataType {
  if (typeof json === 'string') return parseDataType(json);
  if (json.type === 'udt') throw refusalOf('machineLearning');
  if (json.type === 'array') return types.arrayType(typeOfJson(json.elementType!), json.containsNull);
  if (json.type === 'map')
    return types.mapType(typeOfJson(json.keyType!), typeOfJson(json.valueType!), json.valueContainsNull);
  const fields = required(json.fields, 'the fields of a struct').map(({ name, type, nullable, metadata = {} }) => {
    if ('__COLLATIONS' in metadata) throw unsupported('COLLATE');
    const notes = Object.keys(metadata).length > 0 ? { metadata: JSON.stringify(metadata) } : {};
    return { ...types.field(name, typeOfJson(type), nullable), ...notes };
  });
  return types.structType(fields);
}

/** DDL, or the JSON that Spark prints for a type. It keeps which values may be NULL. */
export const typeOfText = (text: string) => (/^\s*[{"]/.test(text) ? typeOfJson(JSON.parse(text)) : parseSchema(text));
