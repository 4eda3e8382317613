// A schema that is passed to a function as a string: DDL, or the JSON that Spark prints for a type.
import { SqlError } from '../core/errors.js';
import { type DataType, quoteIdentifier } from '../core/types.js';
import { parseSchema } from '../parser/parse.js';
import type { SparkType } from '../sources/parquet/spark-schema.js';

function ddlOf(type: SparkType): string {
  if (typeof type === 'string') return type;
  if (type.type === 'array') return `ARRAY<${ddlOf(type.elementType!)}>`;
  if (type.type === 'map') return `MAP<${ddlOf(type.keyType!)}, ${ddlOf(type.valueType!)}>`;
  return `STRUCT<${type.fields!.map((child) => `${quoteIdentifier(child.name)}: ${ddlOf(child.type)}`)}>`;
}

/** An error gets the place of the call, since its own is inside the string. */
export function schemaOf(text: string): DataType {
  try {
    return parseSchema(text.trimStart().startsWith('{') ? ddlOf(JSON.parse(text)) : text);
  } catch (error) {
    const reason = error instanceof SqlError ? error.reason : 'It is not the JSON of a type.';
    throw new SqlError('PARSE_SYNTAX_ERROR', `'${text}' is no schema. ${reason}`);
  }
}
