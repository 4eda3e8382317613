// Writes Kysely's queries in Spark's SQL. Its default, `$1`, is what Hearth takes for a parameter.
import { type DataTypeNode, DefaultQueryCompiler } from 'kysely';

/** Kysely's names of types that Spark knows by another. It has no name for STRING. */
const TYPE_NAMES: Readonly<Record<string, string>> = {
  text: 'string',
  varchar: 'string',
  uuid: 'string',
  json: 'string',
  jsonb: 'string',
  int2: 'smallint',
  int4: 'int',
  int8: 'bigint',
  float4: 'float',
  float8: 'double',
  'double precision': 'double',
  bytea: 'binary',
  blob: 'binary',
  varbinary: 'binary',
  timestamptz: 'timestamp',
  datetime: 'timestamp_ntz',
};

export class SparkCompiler extends DefaultQueryCompiler {
  protected override getLeftIdentifierWrapper(): string {
    return '`';
  }

  protected override getRightIdentifierWrapper(): string {
    return '`';
  }

  /** A backslash escapes in Spark, so doubling the quotes alone would let a text end its string. */
  protected override sanitizeStringLiteral(text: string): string {
    return text.replace(/['\\]/g, '\\$&');
  }

  protected override visitDataType({ dataType }: DataTypeNode): void {
    this.append(TYPE_NAMES[dataType] ?? dataType);
  }
}
