// Sessions and folders that end with the test that made them.
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Session } from '../../dist/index.js';

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'hearth-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A concurrent test passes its own `onTestFinished` as `onEnd`. */
export async function openSession({ onEnd = onTestFinished, ...options } = {}, ...statements) {
  const session = await Session.open({
    threads: 2,
    ...options,
    settings: { 'spark.sql.session.timeZone': 'UTC', ...options.settings },
  });
  onEnd(() => session.close());
  for (const sql of statements) await session.query(sql);
  return session;
}

export const arraysOf = async (session, sql) => (await session.query(sql)).arrays();
export const entriesOf = async (session) => (await session.query('SHOW CACHE')).rows();
export const filesUnder = (folder, ending) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));
