// A session and an empty folder for each test.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { test as base } from 'vitest';
import { Session } from '../../dist/index.js';

export async function duckdb(sql) {
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  try {
    return (await connection.runAndReadAll(sql)).getRowsJson();
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

function workspaceOf(session, folder) {
  const query = (sql) => session.query(sql.replaceAll('~/', `${folder}/`));
  return {
    session,
    /** In SQL, `~/` stands for the folder. */
    query,
    path: (name) => join(folder, name),
    rows: async (sql) => (await query(sql)).arrays(),
    columns: async (sql) => (await query(sql)).columns.map(({ name, type }) => `${name} ${type}`).join(', '),
    names: (name) => readdirSync(join(folder, name)).sort(),
    read: (name) => readFileSync(join(folder, name), 'utf8'),
    write(name, contents) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), contents);
    },
  };
}

export const test = base.extend({
  w: async ({ task }, use) => {
    const folder = realpathSync(mkdtempSync(join(tmpdir(), `hearth-${task.id}-`)));
    const session = await Session.open({ threads: 2, settings: { 'spark.sql.session.timeZone': 'UTC' } });
    await use(workspaceOf(session, folder));
    await session.close();
    rmSync(folder, { recursive: true });
  },
});
