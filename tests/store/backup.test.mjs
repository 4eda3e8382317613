import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Session } from '../../dist/index.js';
import { arraysOf, entriesOf, filesUnder, openSession, temporaryFolder } from '../support/sessions.mjs';

async function answerIn(path, sql) {
  const session = await openSession({ path });
  return arraysOf(session, sql).finally(() => session.close());
}

test.each(['durable', 'temporary'])('a backup of a %s store is one moment of it, while writers go on', async (kind) => {
  const session = await openSession(
    kind === 'durable' ? { path: temporaryFolder() } : {},
    'CREATE TABLE accounts AS SELECT id, 100 AS balance FROM range(50000)',
    'CACHE TABLE accounts',
  );
  let isWriting = true;
  const writer = (async () => {
    for (let i = 0; isWriting; i++) {
      await session.query(`UPDATE accounts SET balance = balance + if(id = 0, -1, 1) WHERE id IN (0, ${1 + i})`);
      if (i % 3 === 0) await session.query('OPTIMIZE accounts');
    }
  })();
  const path = join(temporaryFolder(), 'new');
  for (let round = 0; round < 4; round++) {
    const [[before]] = await arraysOf(session, 'SELECT min(balance) FROM accounts');
    await session.backup(path);
    const sql = `SELECT count(*), sum(balance), min(balance) <= ${before} FROM accounts`;
    expect(await answerIn(path, sql)).toEqual([[50_000, 5_000_000, true]]);
  }
  isWriting = false;
  await writer;
  expect(filesUnder(path, '.parquet').length).toBeLessThan(3);
  expect(await entriesOf(await openSession({ path }))).toMatchObject([{ name: 'accounts' }]);
});

test('a later run brings the backup up to date, unless that has been written to', async () => {
  const path = temporaryFolder();
  const backup = temporaryFolder();
  const first = await openSession({ path }, 'CREATE TABLE t AS SELECT 1 AS n', 'CACHE TABLE c AS SELECT sum(n) FROM t');
  await first.backup(backup);
  await first.close();
  const session = await openSession({ path }, 'INSERT INTO t VALUES 2');
  await session.backup(backup);
  expect(await answerIn(backup, 'TABLE c')).toEqual([[3]]);
  await answerIn(backup, 'INSERT INTO t VALUES 10');
  await expect(session.backup(backup)).rejects.toThrow('other contents');
  expect(await answerIn(backup, 'TABLE c')).toEqual([[13]]);
});

test('a backup that was broken off does not open, and can be made again', async () => {
  const session = await openSession({}, 'CREATE TABLE t AS SELECT 1 AS n');
  const path = temporaryFolder();
  const controller = new AbortController();
  const watcher = setInterval(() => filesUnder(path, '-wal').length > 0 && controller.abort(), 0);
  await session.query('CREATE TABLE wide PARTITIONED BY (p) AS SELECT id, id AS p FROM range(100)');
  await expect(session.backup(path, { signal: controller.signal })).rejects.toThrow('QUERY_CANCELLED');
  clearInterval(watcher);
  await expect(Session.open({ path })).rejects.toThrow('backup that was not finished');
  await session.backup(path);
  expect(await answerIn(path, 'TABLE t')).toEqual([[1]]);
});

test('it goes nowhere that it could do harm', async () => {
  const path = temporaryFolder();
  const other = temporaryFolder();
  const allowed = temporaryFolder();
  writeFileSync(join(allowed, 'thesis.txt'), 'mine');
  const session = await openSession({ path, allowedPaths: [path, allowed] });
  await expect(session.backup(path)).rejects.toThrow('STORE_UNAVAILABLE');
  await expect(session.backup(join(path, 'inside'))).rejects.toThrow('PATH_NOT_ALLOWED');
  await expect(session.backup(other)).rejects.toThrow('PATH_NOT_ALLOWED');
  await expect(session.backup(allowed)).rejects.toThrow('has other files');
  await expect(session.backup(undefined)).rejects.toThrow('local folder');
});
