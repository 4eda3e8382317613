import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { Session } from '../../dist/index.js';
import { seeded } from '../support/random.mjs';
import { arraysOf, entriesOf, filesUnder, openSession, temporaryFolder } from '../support/sessions.mjs';
import { expectOnlyListedFiles } from '../support/stores.mjs';

const WRITER = join(import.meta.dirname, 'writer.mjs');
const ENTRY = new URL('../../dist/index.js', import.meta.url).href;
const STEPS = 'SELECT step, count(noise) FROM t GROUP BY step ORDER BY step';
const TABLE = 'CREATE TABLE t USING parquet AS SELECT id, id % 10 AS k FROM range(1000)';
const CACHES = [
  'CACHE TABLE evens AS SELECT * FROM t WHERE id % 2 = 0',
  'CACHE TABLE totals AS SELECT k, sum(id) AS total FROM t GROUP BY k',
];

const stepsUpTo = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => [first + i, 2000]);

test('kill -9 at any moment loses nothing that was committed', async () => {
  const [path, random] = [temporaryFolder(), seeded(11)];
  for (let round = 0; round < 10; round++) {
    const writer = spawn(process.execPath, [WRITER, path]);
    let printed = '';
    writer.stdout.on('data', (text) => (printed += text));
    await once(writer.stdout, 'data');
    await sleep(random.below(120));
    writer.kill('SIGKILL');
    await once(writer, 'close');

    const session = await openSession({ path });
    const steps = await arraysOf(session, STEPS);
    const last = steps.at(-1)[0];
    expect(last - Number(printed.trim().split('\n').at(-1))).toBeOneOf([0, 1]);
    expect(steps).toEqual(stepsUpTo(last - (last % 5), last));
    await session.close();
    expectOnlyListedFiles(path);
  }
});

const onSmallDisk = (folder, script) =>
  spawnSync('unshare', ['-rm', 'sh', '-c', `mount -t tmpfs -o size=600k small "$0" && ${script}`, folder], {
    encoding: 'utf8',
  });

test('a full disk fails the write, and leaves a store that opens', async ({ skip }) => {
  const [disk, copy] = [temporaryFolder(), temporaryFolder()];
  skip(onSmallDisk(disk, 'true').status !== 0, 'mounting a small disk needs Linux user namespaces');
  const { stdout, stderr } = onSmallDisk(disk, `"${process.execPath}" "${WRITER}" "$0" append; cp -a "$0"/. "${copy}"`);
  const last = Number(stdout.trim().split('\n').at(-1));
  expect(JSON.parse(stderr)).toEqual({
    condition: expect.stringMatching(/TASK_WRITE_FAILED|STORE_UNAVAILABLE/),
    rowCount: (last + 1) * 2000,
  });
  expect(await arraysOf(await openSession({ path: copy }), STEPS)).toEqual(stepsUpTo(0, last));
});

test('tables, views and cache entries come back, and read no source', async () => {
  const path = temporaryFolder();
  await (await openSession({ path }, TABLE, 'CREATE VIEW v AS SELECT max(id) AS top FROM t', ...CACHES)).close();
  const session = await openSession({ path });
  const result = await session.query('SELECT (SELECT count(*) FROM evens), sum(total) FROM totals');
  expect([result.arrays(), result.metrics.sourceRows]).toEqual([[[500, 499_500]], 0]);
  expect(await arraysOf(session, 'SELECT * FROM v')).toEqual([[999]]);
});

test("a script's second run finds its blocks, and UNCACHE deletes them", async () => {
  const path = temporaryFolder();
  await (await openSession({ path }, TABLE, ...CACHES)).close();
  const session = await openSession({ path });
  for (const sql of CACHES) expect((await session.query(sql)).metrics.sourceRows).toBe(0);
  for (const name of ['evens', 'totals']) await session.query(`UNCACHE TABLE ${name}`);
  expect(filesUnder(path, '.block')).toEqual([]);
  await session.close();
  expect(await entriesOf(await openSession({ path }))).toEqual([]);
});

test('an entry whose source is gone does not stop the store, and its blocks count against the bound', async () => {
  const [path, data] = [temporaryFolder(), temporaryFolder()];
  writeFileSync(join(data, 'a.csv'), '1\n');
  await (await openSession({ path }, `CACHE TABLE c AS SELECT * FROM csv.\`${data}/a.csv\``)).close();
  expect(filesUnder(path, '.block')).toHaveLength(1);
  rmSync(join(data, 'a.csv'));
  expect(await entriesOf(await openSession({ path, settings: { 'hearth.cache.maxDiskBytes': 0 } }))).toEqual([]);
  expect(filesUnder(path, '.block')).toEqual([]);
});

test('a store that is held, foreign or newer is refused with the reason', async () => {
  const [held, foreign, newer] = [temporaryFolder(), temporaryFolder(), temporaryFolder()];
  await openSession({ path: held });
  expect(spawnSync(process.execPath, [WRITER, held], { encoding: 'utf8' }).stderr).toContain(
    'another session holds it',
  );
  writeFileSync(join(foreign, 'thesis.txt'), 'mine');
  await expect(Session.open({ path: foreign })).rejects.toThrow('has other files');
  new Sqlite(join(newer, 'catalog.sqlite')).exec('PRAGMA user_version = 99').close();
  await expect(Session.open({ path: newer })).rejects.toThrow('version 99');
});

test('the temporary store of a crashed process is removed by the next one', () => {
  const parent = temporaryFolder();
  const run = (ending) =>
    spawnSync(
      process.execPath,
      [
        '--input-type=module',
        '-e',
        `const session = await (await import('${ENTRY}')).Session.open(); await session.query('${TABLE}'); ${ending}`,
      ],
      { env: { ...process.env, TMPDIR: parent } },
    );
  run("process.kill(process.pid, 'SIGKILL')");
  const [left] = readdirSync(parent);
  utimesSync(join(parent, left), 0, 0);
  run('');
  expect(readdirSync(parent)).toEqual([]);
});

test('an entry that was filled from one that it does not name finds its blocks too', async () => {
  const path = temporaryFolder();
  const narrower = 'CACHE TABLE few AS SELECT id FROM t WHERE id % 2 = 0 AND k = 4';
  await (await openSession({ path }, TABLE, CACHES[0], narrower)).close();
  const { metrics } = await (await openSession({ path })).query('SELECT * FROM few');
  expect(metrics).toMatchObject({ sourceRows: 0, cacheRows: 100 });
});
