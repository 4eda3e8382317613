// The schema that Spark keeps in a footer. It alone tells an interval or a VOID from the integer that stores it.
import { internStrings } from '../../core/interning.js';
import * as types from '../../core/types.js';

export const SPARK_SCHEMA_KEY = 'org.apache.spark.sql.parquet.row.metadata';

export type SparkType =
  | string
  | Readonly<{
      type: string;
      fields?: readonly Readonly<{ name: string; type: SparkType; nullable: boolean; metadata: object }>[];
      elementType?: SparkType;
      containsNull?: boolean;
      keyType?: SparkType;
      valueType?: SparkType;
      valueContainsNull?: boolean;
    }>;

const SPARK_NAMES: Readonly<Record<string, string>> = {
  tinyint: 'byte',
  smallint: 'short',
  int: 'integer',
  bigint: 'long',
};

export function toSparkType(type: types.DataType): SparkType {
  switch (type.kind) {
    case 'struct':
      return {
        type: 'struct',
        fields: type.fields.map((child) => ({
          name: child.name,
          type: toSparkType(child.type),
          nullable: true,
          metadata: {},
        })),
      };
    case 'array':
      return { type: 'array', elementType: toSparkType(type.element), containsNull: true };
    case 'map':
      return {
        type: 'map',
        keyType: toSparkType(type.key),
        valueType: toSparkType(type.value),
        valueContainsNull: true,
      };
    default:
      return SPARK_NAMES[type.kind] ?? types.typeName(type);
  }
}

/** A name with its arguments, as Scala prints a case class. */
type Term = Readonly<{ name: string; args: readonly Term[] }>;

function parseTerm(text: string): Term {
  const open: { name: string; args: Term[] }[] = [{ name: '', args: [] }];
  for (const [, name, mark] of text.matchAll(/([^(),]*)([(),]|$)/g)) {
    const term = { name: name.trim(), args: [] };
    if (term.name !== '') open.at(-1)?.args.push(term);
    if (mark === '(') open.push(term);
    if (mark === ')' && open.length > 1) open.pop();
  }
  return open[0].args[0] ?? open[0];
}

function legacyType({ name, args }: Term = { name: '', args: [] }): SparkType {
  if (name === 'ArrayType') return { type: 'array', elementType: legacyType(args[0]) };
  if (name === 'MapType') return { type: 'map', keyType: legacyType(args[0]), valueType: legacyType(args[1]) };
  if (name !== 'StructType') return name.replace(/Type$/, '').toLowerCase();
  const fields = args[0]?.args.map(({ args: [label, type] }) => ({
    name: label?.name,
    type: legacyType(type),
    nullable: true,
    metadata: {},
  }));
  return { type: 'struct', fields };
}

/** Before version 1.2, Spark wrote `StructType(List(StructField(a,StringType,true)))`. Other text tells nothing. */
export function parseSparkSchema(text: string | undefined): SparkType | undefined {
  if (!text) return undefined;
  if (text.startsWith('StructType(')) return legacyType(parseTerm(text));
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function withSparkTypes(type: types.DataType, spark: SparkType | undefined): types.DataType {
  if (spark === 'void') return types.VOID;
  // The first versions of Spark did not mark these in the Parquet schema.
  if (spark === 'string' && type.kind === 'binary') return types.STRING;
  if (spark === 'byte' && type.kind === 'int') return types.TINYINT;
  if (spark === 'short' && type.kind === 'int') return types.SMALLINT;
  if (typeof spark === 'string') {
    const [, start, end = start] = /^interval (\w+)(?: to (\w+))?$/.exec(spark) ?? [];
    const kind = type.kind === 'int' ? 'yearMonthInterval' : 'dayTimeInterval';
    return start && types.isIntegral(type) ? (internStrings({ kind, start, end }) as types.DataType) : type;
  }
  if (!spark) return type;
  if (type.kind === 'array') return types.arrayType(withSparkTypes(type.element, spark.elementType));
  if (type.kind === 'map')
    return types.mapType(withSparkTypes(type.key, spark.keyType), withSparkTypes(type.value, spark.valueType));
  if (type.kind !== 'struct') return type;
  const declared = new Map(spark.fields?.map((child) => [child.name, child.type]));
  return types.structType(
    type.fields.map(({ name, type: child }) => types.field(name, withSparkTypes(child, declared.get(name)))),
  );
}
