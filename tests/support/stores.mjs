import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect } from 'vitest';
import { filesUnder } from './sessions.mjs';

/** Takes a closed store, which must have its tables' live files and no others. */
export function expectOnlyListedFiles(path) {
  const catalog = new Sqlite(join(path, 'catalog.sqlite'));
  const listed = catalog.prepare("SELECT name FROM files WHERE state = 'live'").pluck().all();
  catalog.close();
  expect(filesUnder(path, '.parquet').sort()).toEqual(listed.map((name) => join(path, 'tables', name)).sort());
}
