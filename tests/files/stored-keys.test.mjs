// Keys among the options of files never reach a store's folder.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { arraysOf, entriesOf, filesUnder, openSession, temporaryFolder } from '../support/sessions.mjs';

const KEY = "'fs.s3a.secret.key' 'hunter2'";

function csvFile() {
  const path = join(temporaryFolder(), 't.csv');
  writeFileSync(path, 'a\n1\n');
  return path;
}

const catalogIn = (folder) => readFileSync(filesUnder(folder, 'catalog.sqlite')[0], 'latin1');

test.each([
  `CREATE TABLE t USING csv OPTIONS (path 'FILE', ${KEY})`,
  `CREATE TABLE t USING csv OPTIONS (path 'FILE', 'FS.S3A.Session.Token' 'hunter2')`,
  `CREATE TABLE t USING csv OPTIONS (path 'FILE', 'fs.s3a.endpoint' 'http://me:hunter2@127.0.0.1')`,
  `CREATE TABLE t OPTIONS (${KEY}) AS SELECT 1 AS a`,
  `CREATE VIEW t AS SELECT (SELECT max(a) FROM 'FILE' WITH (${KEY})) AS a`,
  `ALTER VIEW v AS SELECT * FROM 'FILE' WITH (${KEY})`,
])('a store refuses %s', async (sql) => {
  const path = temporaryFolder();
  const session = await openSession({ path }, 'CREATE VIEW v AS SELECT 1 AS a');
  const { message } = await session.query(sql.replace('FILE', csvFile())).catch((error) => error);
  expect(message).toMatch(/holds a secret.*settings/);
  expect(message + catalogIn(path)).not.toContain('hunter2');
});

test('a store takes definitions that only look as if they held secrets', async () => {
  const session = await openSession(
    { path: temporaryFolder() },
    `CREATE TABLE t USING csv OPTIONS (path '${csvFile()}', header true, 'fs.s3a.aws.credentials.provider' 'Anonymous')`,
    "CREATE VIEW v AS WITH c AS (SELECT a AS token FROM t) SELECT 'x?token=' || token AS url FROM c WHERE (token = '1')",
  );
  expect(await arraysOf(session, 'SELECT * FROM v')).toEqual([['x?token=1']]);
});

test('a cache entry with a key in its query ends with the session', async () => {
  const path = temporaryFolder();
  const session = await openSession({ path }, `CACHE TABLE c AS SELECT * FROM '${csvFile()}' WITH (${KEY})`);
  expect(await arraysOf(session, 'SELECT * FROM c')).toEqual([[1]]);
  await session.close();
  expect(catalogIn(path)).not.toContain('hunter2');
  expect(await entriesOf(await openSession({ path }))).toEqual([]);
});
