// The engines whose answers are compared. Each has `load(tables, folder)`, `rowsOf(text)` and `close()`.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { Session } from '../../dist/index.js';
import { DUCKDB_MACROS, forDuckDb, forHearth } from './dialects.mjs';

const LEVELS = ['MEMORY_ONLY', 'MEMORY_ONLY_SER', 'MEMORY_AND_DISK', 'MEMORY_AND_DISK_SER', 'DISK_ONLY', 'OFF_HEAP'];
const [KERNELS, BATCH_ROWS, INLINE_ROWS] = ['kernels', 'batchRows', 'inlineRows'].map(
  (name) => `hearth.execution.${name}`,
);

/** Tables are Parquet files from DuckDB, unless they are `copied` into the store. */
export const CONFIGURATIONS = {
  plain: { levels: ['MEMORY_ONLY'] },
  'optimizer off': { levels: ['MEMORY_ONLY'], settings: { 'hearth.optimizer.enabled': false, [KERNELS]: 'never' } },
  'exact tier': { copied: true, settings: { [KERNELS]: 'never' } },
  'generated code': { settings: { [KERNELS]: 'always' } },
  'cached at any level': { copied: true, levels: LEVELS },
  'tiny batches': { levels: ['MEMORY_ONLY'], settings: { [BATCH_ROWS]: 7, [KERNELS]: 'always' } },
  'one worker': { threads: 1, settings: { [INLINE_ROWS]: 0 } },
  'three workers': { threads: 3, levels: LEVELS, settings: { [INLINE_ROWS]: 0, [BATCH_ROWS]: 500 } },
  'tiny budget': { memory: '64KB', levels: LEVELS, settings: { [BATCH_ROWS]: 500 } },
};

/** The engines differ in the scale of decimals, in the sign of a zero that stands for a group, and in how they print times. */
function cellText(value, type) {
  if (value === null) return 'NULL';
  if (type.startsWith('struct'))
    return JSON.stringify(value, (_, part) =>
      typeof part === 'bigint' || typeof part === 'number' ? String(part) : part,
    );
  const text = String(value);
  if (/^(string|varchar)/i.test(type)) return JSON.stringify(text);
  const bare = /^timestamp/i.test(type) ? text.replace('T', ' ').replace(/Z$/, '') : text;
  return bare.includes('.') ? bare.replace(/\.?0+$/, '') : bare;
}

const linesOf = (rows, types) => rows.map((row) => row.map((value, i) => cellText(value, types[i])).join(' | '));

export async function openHearth({ threads = 2, memory, settings, levels, copied }) {
  const session = await Session.open({
    threads,
    memory,
    settings: { 'spark.sql.session.timeZone': 'UTC', ...settings },
  });
  return {
    session,
    spillCount: 0,
    async load(tables, folder, random) {
      await session.query('CLEAR CACHE');
      for (const { name, columns } of tables) {
        const items = columns.map((column) => `CAST(${column.name} AS ${column.type}) AS ${column.name}`);
        const rows = `SELECT ${items} FROM parquet.\`${join(folder, name)}\``;
        if (copied) await session.query(`DROP TABLE IF EXISTS ${name}`);
        await session.query(
          copied ? `CREATE TABLE ${name} USING parquet AS ${rows}` : `CREATE OR REPLACE TEMP VIEW ${name} AS ${rows}`,
        );
        if (levels) await session.query(`CACHE TABLE ${name} OPTIONS ('storageLevel' '${random.pick(levels)}')`);
      }
    },
    async rowsOf(text) {
      const result = await session.query(forHearth(text));
      const rows = result.arrays({ bigint: true });
      const broken = result.columns.find(({ nullable }, i) => !nullable && rows.some((row) => row[i] === null));
      if (broken) throw new Error(`${broken.name} is declared NOT NULL, and has a NULL`);
      this.spillCount += Number(result.metrics.spilledBytes > 0);
      return linesOf(
        rows,
        result.columns.map(({ type }) => type),
      );
    },
    close: () => session.close(),
  };
}

export async function openDuckDb() {
  const instance = await DuckDBInstance.create(':memory:', { threads: '1', autoinstall_known_extensions: 'false' });
  const connection = await instance.connect();
  for (const macro of DUCKDB_MACROS) await connection.run(`CREATE MACRO ${macro}`);
  return {
    /** Also writes the files that Hearth reads: up to three for each table. */
    async load(tables, folder, random) {
      for (const { name, columns, rowCount } of tables) {
        await connection.run(
          `CREATE OR REPLACE TABLE ${name} (${columns.map((column) => `${column.name} ${column.type}`)})`,
        );
        const appender = await connection.createAppender(name);
        for (let row = 0; row < rowCount; row++) {
          for (const { values } of columns)
            values[row] === null ? appender.appendNull() : appender.appendVarchar(String(values[row]));
          appender.endRow();
        }
        appender.closeSync();
        mkdirSync(join(folder, name), { recursive: true });
        const fileCount = 1 + random.below(3);
        const fileRows = Math.ceil(rowCount / fileCount);
        for (let file = 0; file < fileCount; file++)
          await connection.run(
            `COPY (FROM ${name} LIMIT ${fileRows} OFFSET ${file * fileRows}) TO '${join(folder, name, `${file}.parquet`)}'`,
          );
      }
    },
    /** DuckDB's optimizer has faults of its own, so a dispute is put to it again without. */
    async rowsOf(text, { isOptimized = true } = {}) {
      if (!isOptimized) await connection.run('PRAGMA disable_optimizer');
      try {
        const reader = await connection.runAndReadAll(forDuckDb(text));
        return linesOf(reader.getRows(), reader.columnTypes().map(String));
      } finally {
        if (!isOptimized) await connection.run('PRAGMA enable_optimizer');
      }
    },
    close() {
      connection.closeSync();
      instance.closeSync();
    },
  };
}
