// A store of format 1, which format-1.sql describes. KILL_STEP=1 kills the migration at each of its steps.
import { spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { arraysOf, entriesOf, filesUnder, openSession, temporaryFolder } from '../support/sessions.mjs';

const KILL_STEP = Number(process.env.KILL_STEP ?? 13);
const ORDERS = [
  [3, '40.00', 'open', ['a', 'b'], null],
  [1, '8.50', 'ok  ', null, null],
  [null, null, null, [], null],
  [2, '1.00', 'paid', null, 'late'],
];
const ANSWERS = {
  'TABLE shop.orders': ORDERS,
  'TABLE visits': [
    [1, '2024-01-01T09:00:00Z', 'a/b=c'],
    [2, null, null],
  ],
  "SHOW PARTITIONS visits PARTITION (site = 'empty')": [['at=2024-01-02 00%3A00%3A00/site=empty']],
  'TABLE as_csv': [
    ['x;"y"', '2024-05-06T07:08:09Z', 1],
    [null, null, 2],
  ],
  'TABLE as_json': [[{ k: 1.5 }]],
  'TABLE nothing': [],
  'TABLE strict': [[null], [1]],
  'SELECT count(n), count_if(n IS NULL) FROM strict': [[1, 1]],
  'TABLE total': [['99.00']],
};

function oldStore() {
  const path = temporaryFolder();
  cpSync(join(import.meta.dirname, 'format-1'), path, { recursive: true });
  return path;
}

async function expectWhole(path) {
  // The pools of a hundred sessions of the default size would leave no address space for starting a process.
  const session = await openSession({ path, memory: '8MB' });
  for (const [sql, rows] of Object.entries(ANSWERS)) expect(await arraysOf(session, sql), sql).toEqual(rows);
  expect((await entriesOf(session)).map(({ name }) => name)).toEqual(['orders', 'total']);
  await session.close();
  expect(readdirSync(join(path, 'tables')).map((name) => name.split('.').at(-1))).toEqual(Array(9).fill('parquet'));
}

test('it opens whole, and again', async () => {
  const path = oldStore();
  await expectWhole(path);
  await expectWhole(path);
});

test('a backup into it is refused, and does not migrate it', async () => {
  const path = oldStore();
  const before = readFileSync(join(path, 'catalog.sqlite'));
  await expect((await openSession()).backup(path)).rejects.toThrow('older format');
  expect(readFileSync(join(path, 'catalog.sqlite')).equals(before)).toBe(true);
});

test('its tables take every change, and NOT NULL holds for new rows only', async () => {
  const path = oldStore();
  const first = await openSession(
    { path },
    'DELETE FROM shop.orders WHERE id = 3',
    'ALTER TABLE shop.orders RENAME COLUMN note TO remark',
    'ALTER TABLE shop.orders ALTER COLUMN id TYPE BIGINT',
    "UPDATE shop.orders SET remark = 'seen' WHERE id = 1",
    'OPTIMIZE shop.orders',
    'INSERT INTO strict VALUES 2',
    'OPTIMIZE strict',
  );
  await expect(first.insert('strict', [{}])).rejects.toThrow('NOT NULL');
  await first.close();
  expect(await arraysOf(await openSession({ path }), 'SELECT id, remark FROM shop.orders')).toEqual([
    [null, null],
    [2, 'late'],
    [1, 'seen'],
  ]);
});

test('TIMESTAMP partitions that were stored without a zone read, and are replaced, in that of the session', async () => {
  const session = await openSession(
    { path: oldStore() },
    "SET TIME ZONE 'America/New_York'",
    'SET spark.sql.sources.partitionOverwriteMode = dynamic',
    'OPTIMIZE visits',
  );
  const hours = () => arraysOf(session, 'SELECT n, hour(at) FROM visits WHERE at IS NOT NULL');
  expect(await hours()).toEqual([[1, 9]]);
  await session.query("INSERT OVERWRITE visits VALUES (3, TIMESTAMP '2024-01-01 09:00:00', 'a/b=c')");
  expect(await hours()).toEqual([[3, 9]]);
});

test('it keeps its refreshes, and loses the files that it had not committed', async () => {
  const path = oldStore();
  writeFileSync(join(path, 'tables', 'half.parquet'), 'PAR1');
  const catalog = () => new Sqlite(join(path, 'catalog.sqlite'));
  catalog()
    .exec(`INSERT INTO files (name, state) VALUES ('half.parquet', 'pending');
      CREATE TABLE refreshes (path TEXT PRIMARY KEY, id TEXT NOT NULL);
      INSERT INTO refreshes VALUES ('/data', 'one')`)
    .close();
  await expectWhole(path);
  const migrated = catalog();
  expect(migrated.prepare('SELECT * FROM refreshes').all()).toEqual([{ path: '/data', id: 'one' }]);
  migrated.close();
});

test('a damaged file holds up its own table only, until it is mended', async () => {
  const path = oldStore();
  const file = filesUnder(path, '.parquet').sort()[0];
  const bytes = readFileSync(file);
  writeFileSync(file, Buffer.alloc(bytes.length));
  const session = await openSession({ path });
  for (const sql of ['TABLE shop.orders', 'INSERT INTO shop.orders (id) VALUES (9)'])
    await expect(session.query(sql)).rejects.toThrow(/Mend the cause.*not a Parquet file/s);
  expect(await arraysOf(session, 'TABLE as_json')).toEqual(ANSWERS['TABLE as_json']);
  await session.close();
  writeFileSync(file, bytes);
  await expectWhole(path);
});

test('kill -9 at any step of the migration loses nothing', { timeout: 0 }, async () => {
  for (let step = 1; ; step += KILL_STEP) {
    const path = oldStore();
    const { signal, status, error } = spawnSync(process.execPath, [
      join(import.meta.dirname, 'killed-opener.mjs'),
      path,
      step,
    ]);
    await expectWhole(path);
    if (signal) continue;
    expect({ error, status, hasKilled: step > 50 }, `step ${step}`).toEqual({ status: 0, hasKilled: true });
    break;
  }
});
