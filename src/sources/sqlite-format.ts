// A table in a SQLite file, which is opened read-only. A split is the whole table.
import type Database from 'better-sqlite3';
import { batchOf } from '../columnar/values.js';
import { SqlError, unsupported } from '../core/errors.js';
import type { Expiry } from '../core/expiry.js';
import { didYouMean } from '../core/suggest.js';
import * as types from '../core/types.js';
import type { Value } from '../core/values.js';
import type { Options } from '../logical/syntax.js';
import type { FileVersion } from '../logical/table.js';
import type { FileFormat } from './format.js';
import { isRemote } from './paths.js';
import { oncePerVersion } from './per-file.js';
import { indexOfName, mergingSchemas, namesOf } from './schema-merge.js';
import { openReadOnly } from './stores/sqlite-log.js';
import { notValid, textParser } from './text/value-parsers.js';

type Stored = null | bigint | number | string | Buffer;
type Location = Readonly<{ table: string; names: readonly string[] }>;

const MAX_BATCH_ROWS = 32 * 1024;
const MAX_BATCH_BYTES = 8 << 20;
const BYTES_PER_VALUE = 8;
const quote = (name: string) => `"${name.replaceAll('"', '""')}"`;

function open({ path }: FileVersion): Database.Database {
  if (isRemote(path)) throw unsupported('A SQLite file in S3');
  return openReadOnly(path);
}

function tableIn(database: Database.Database, { path }: FileVersion, options: Options): string {
  const tables = database
    .prepare<[], string>(
      "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite!_%' ESCAPE '!' ORDER BY name",
    )
    .pluck()
    .all();
  const wanted = options.table ?? options.dbtable ?? (tables.length === 1 ? tables[0] : undefined);
  if (wanted === undefined)
    throw new SqlError(
      'INVALID_OPTIONS',
      `Choose a table of ${path} with the option \`table\`. It has ${tables.join(', ') || 'none'}.`,
    );
  const table = tables[indexOfName(tables, wanted)];
  if (table === undefined)
    throw new SqlError('TABLE_OR_VIEW_NOT_FOUND', `${path} has no table \`${wanted}\`.${didYouMean(wanted, tables)}`);
  return table;
}

/** SQLite lets any column hold any value, so a type is taken only if its condition holds for all of them. */
function candidatesFor(name: string, declared: string): [types.DataType, condition: string][] {
  const column = quote(name);
  const kind = `typeof(${column})`;
  const byDeclaration: [RegExp, types.DataType, string][] = [
    [/BOOL/i, types.BOOLEAN, `${kind} = 'integer' AND ${column} IN (0, 1)`],
    [/^DATE$/i, types.DATE, `date(${column}, '+0 days') IS ${column}`],
    [/DATE|TIMESTAMP/i, types.TIMESTAMP_NTZ, `datetime(${column}, '+0 days') IS ${column}`],
    [/CHAR|CLOB|TEXT/i, types.STRING, `${kind} = 'text'`],
    [/REAL|FLOA|DOUB/i, types.DOUBLE, `${kind} = 'real'`],
    [/BLOB/i, types.BINARY, `${kind} = 'blob'`],
  ];
  return [
    ...byDeclaration
      .filter(([pattern]) => pattern.test(declared))
      .map(([, type, condition]): [types.DataType, string] => [type, condition]),
    [types.BIGINT, `${kind} = 'integer'`],
    [types.DOUBLE, `${kind} = 'real' OR (${kind} = 'integer' AND ${column} = CAST(${column} AS REAL))`],
    [types.STRING, `${kind} <> 'blob'`],
  ];
}

function withTable<T>(file: FileVersion, options: Options, work: (database: Database.Database, table: string) => T): T {
  const database = open(file);
  try {
    return work(database, tableIn(database, file, options));
  } finally {
    database.close();
  }
}

const columnsIn = (database: Database.Database, table: string) =>
  database.prepare(`SELECT * FROM ${quote(table)}`).columns();

const schemaOf = oncePerVersion(async (file, options: Options) =>
  withTable(file, options, (database, table) =>
    columnsIn(database, table).map(({ name, type: declared }) => {
      const fitting = candidatesFor(name, declared ?? '').find(
        ([, condition]) =>
          !database
            .prepare(`SELECT 1 FROM ${quote(table)} WHERE ${quote(name)} IS NOT NULL AND NOT (${condition})`)
            .get(),
      );
      const isAllNull = !database.prepare(`SELECT 1 FROM ${quote(table)} WHERE ${quote(name)} IS NOT NULL`).get();
      const type = fitting?.[0] ?? types.BINARY;
      return isAllNull ? { ...types.field(name, types.VOID), storedType: type } : types.field(name, type);
    }),
  ),
);

function converterFor(
  { name, type }: types.Field,
  options: Options,
  expiry: Expiry | undefined,
): (stored: Stored) => Value {
  const parse = textParser(type, options, undefined, expiry);
  return (stored) => {
    if (stored === null || (type.kind === 'bigint' && typeof stored === 'bigint')) return stored;
    if (
      (type.kind === 'double' && typeof stored === 'number') ||
      (type.kind === 'binary' && typeof stored === 'object')
    )
      return stored;
    const value = parse(String(stored));
    if (value === null) throw new Error(`in the column \`${name}\`, ${notValid(String(stored), type)}`);
    return value;
  };
}

const sizeOf = (stored: Stored) =>
  BYTES_PER_VALUE + (typeof stored === 'string' || stored instanceof Buffer ? stored.length : 0);

export const format: FileFormat = {
  usesTimeZone: true,

  inferSchema: mergingSchemas(schemaOf),

  splitsOf: async (file, _schema, options) =>
    withTable(file, options, (database, table) => [
      {
        rowCount: database
          .prepare<[], number>(`SELECT count(*) FROM ${quote(table)}`)
          .pluck()
          .get()!,
        location: { table, names: namesOf(columnsIn(database, table)) } satisfies Location,
      },
    ]),

  async *read({ split, schema, ordinals, options, expiry }) {
    const { table, names } = split.location as Location;
    const columns = ordinals.map((ordinal) => schema[ordinal]);
    const selected = columns.map(({ name }) => (indexOfName(names, name) < 0 ? 'NULL' : quote(name)));
    const converters = columns.map((column) => converterFor(column, options, expiry));
    const columnTypes = columns.map(({ type }) => type);
    const database = open(split.file);
    try {
      // An index would give the rows in an order that depends on the columns.
      const statement = database.prepare<[], Stored[]>(
        `SELECT ${selected.join(', ') || 'NULL'} FROM ${quote(table)} NOT INDEXED`,
      );
      const rows: Value[][] = [];
      let byteCount = 0;
      for (const row of statement.raw().safeIntegers().iterate()) {
        rows.push(converters.map((convert, i) => convert(row[i])));
        for (const stored of row) byteCount += sizeOf(stored);
        if (rows.length < MAX_BATCH_ROWS && byteCount < MAX_BATCH_BYTES) continue;
        yield batchOf(rows.splice(0), columnTypes);
        byteCount = 0;
      }
      yield batchOf(rows, columnTypes);
    } finally {
      database.close();
    }
  },
};
