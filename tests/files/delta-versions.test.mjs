// Delta Lake tables over time: another writer's commits under a cache, earlier versions, and the refusal to write.
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { arraysOf, openSession } from '../support/sessions.mjs';
import { DeltaWriter, inlineVector, metadata, padded, protocol, removing, withVector } from './delta-writer.mjs';
import { startFakeS3 } from './fake-s3.mjs';
import { patchFs } from './patched-fs.mjs';
import { test } from './workspace.mjs';

const HEAD = [protocol('deletionVectors'), metadata({ id: 'long' })];
const ids = (first, end) => `SELECT range AS id FROM range(${first}, ${end})`;
const countIn = async (w, from) => (await w.rows(`SELECT int(count(*)) FROM ${from}`))[0][0];

/** Version n has 100 * (n + 1) rows, and is from the day n + 1 of 2024. */
async function threeVersions(w) {
  const t = new DeltaWriter(w.path('t'));
  const adds = await Promise.all([0, 100, 200].map((first) => t.file(ids(first, first + 100))));
  for (const [version, add] of adds.entries()) {
    const commitInfo = {
      operation: 'WRITE',
      operationParameters: { mode: 'Append', n: [1] },
      readVersion: version - 1,
    };
    t.commit({ commitInfo }, ...(version === 0 ? HEAD : []), add);
    t.setTime(version, `2024-01-0${version + 1}T00:00:00Z`);
  }
  await w.query("CREATE TABLE t USING delta LOCATION '~/t'");
  return { t, adds };
}

describe('a cache', () => {
  /** The sum of the ids, and how many rows were read from files for it. */
  async function sumAndCost(session) {
    const result = await session.query('SELECT int(sum(id)) FROM t');
    return [result.arrays()[0][0], result.metrics.sourceRows];
  }

  test("follows another writer's commits at the cost of their files", async ({ w }) => {
    const { t, adds } = await threeVersions(w);
    await w.query('CACHE TABLE t');
    expect(await sumAndCost(w.session)).toEqual([44_850, 0]);
    const added = await t.file(ids(1000, 1002));
    t.commit(added);
    expect(await sumAndCost(w.session)).toEqual([46_851, 2]);
    t.commit(removing(adds[0]));
    expect(await sumAndCost(w.session)).toEqual([41_901, 0]);
    const thinned = withVector(added, inlineVector([0]));
    t.commit(removing(added), thinned);
    expect(await sumAndCost(w.session)).toEqual([40_901, 1]);
    // The writer goes on for long, and cleans up all that the session has seen.
    t.version += 500;
    await t.checkpoint([...HEAD, adds[2], thinned]);
    t.cleanUp(9);
    expect(await sumAndCost(w.session)).toEqual([25_951, 0]);
  });

  test('can be made of a path, and refreshed by it', async ({ w }) => {
    const { t, adds } = await threeVersions(w);
    await w.query('CACHE TABLE delta.`~/t`');
    t.commit(removing(adds[0]));
    expect(await sumAndCost(w.session)).toEqual([39_900, 0]);
    await t.file(ids(0, 1), { name: adds[1].add.path });
    await w.query('REFRESH TABLE delta.`~/t`');
    expect(await sumAndCost(w.session)).toEqual([24_950, 101]);
    await w.query('UNCACHE TABLE delta.`~/t`');
    expect(await w.rows('SHOW CACHE')).toEqual([]);
  });

  test('lists no data and reads only new commits', async ({ w }) => {
    const { t } = await threeVersions(w);
    await w.query("CREATE TEMPORARY VIEW v AS SELECT * FROM '~/t'");
    await w.query('CACHE TABLE v');
    t.commit({ commitInfo: {} });
    const touched = new Set();
    for (const name of ['readdirSync', 'openSync'])
      patchFs(name, (original, path, ...rest) => touched.add(path) && original(path, ...rest));
    expect(await countIn(w, 'v')).toBe(300);
    // The last commit that was known is read again only while it is very young.
    touched.delete(t.commitPath(2));
    expect([...touched].filter((path) => path.startsWith(t.root))).toEqual([t.path('_delta_log'), t.commitPath(3)]);
  });

  test('comes back after a restart, and reads what was committed meanwhile', async ({ w }) => {
    const { t } = await threeVersions(w);
    const options = { path: w.path('store') };
    const create = `CREATE TABLE t USING delta LOCATION '${t.root}'`;
    await (await openSession(options, create, 'CACHE TABLE t')).close();
    t.commit(await t.file(ids(1000, 1002)));
    const session = await openSession(options);
    expect(await sumAndCost(session)).toEqual([46_851, 2]);
    await session.close();
  });

  test('notices a table that is made anew under the same names, and a gap in the log', async ({ w }) => {
    for (const id of [1, 2, 3]) {
      rmSync(w.path('t'), { recursive: true, force: true });
      const t = new DeltaWriter(w.path('t'));
      t.commit(...HEAD, await t.file(ids(id, id + 1), { name: 'a.parquet' }));
      if (id === 1) await w.query('CACHE TABLE c AS SELECT * FROM delta.`~/t`');
      expect(await w.rows('SELECT int(id) FROM c')).toEqual([[id]]);
    }
    w.write(`t/_delta_log/${padded(2)}.json`, '{"commitInfo":{}}');
    await expect(w.rows('TABLE c')).rejects.toThrow(/DELTA_VERSIONS_NOT_CONTIGUOUS/);
  });

  test('sees each of many quick commits', async ({ w }) => {
    const { t, adds } = await threeVersions(w);
    await w.query('CACHE TABLE n AS SELECT count(*) AS n FROM t');
    for (let round = 0; round < 250; round++) {
      t.commit(round % 2 === 0 ? removing(adds[0]) : adds[0]);
      expect(await w.rows('SELECT int(n) FROM n')).toEqual([[round % 2 === 0 ? 200 : 300]]);
    }
  });
});

describe('an earlier version', () => {
  test('is named by its number or by a time', async ({ w }) => {
    await threeVersions(w);
    const counts = {
      't VERSION AS OF 0': 100,
      "delta.`~/t` FOR SYSTEM_VERSION AS OF '1' x": 200,
      "'~/t' VERSION AS OF 2": 300,
      't WITH (versionAsOf 1)': 200,
      'delta.`~/t@v0`': 100,
      'delta.`~/t@20240102000000000`': 200,
      "t TIMESTAMP AS OF '2024-01-01 23:59:59.9999'": 100,
      "t TIMESTAMP AS OF date_sub(DATE '2024-01-03', 1) AS x": 200,
      "t FOR SYSTEM_TIME AS OF TIMESTAMP '2024-01-03 01:00:00' - INTERVAL 1 HOUR": 300,
    };
    for (const [from, count] of Object.entries(counts)) expect(await countIn(w, from), from).toBe(count);
    const frame = w.session.read.format('delta').option('timestampAsOf', '2024-01-02').load(w.path('t'));
    expect(Number(await frame.count())).toBe(200);
    await w.query("SET TIME ZONE '+02:00'");
    expect(await countIn(w, "t TIMESTAMP AS OF '2024-01-02 01:00'")).toBe(100);
  });

  test.for(['', "OPTIONS ('refresh' = 'manual')"])(
    'is never answered by the cache of the table %s',
    async (options, { w }) => {
      await threeVersions(w);
      await w.query(`CACHE TABLE t ${options}`);
      expect(await countIn(w, '(TABLE t EXCEPT SELECT * FROM t VERSION AS OF 0)')).toBe(200);
      expect(await countIn(w, '(SELECT * FROM t VERSION AS OF 1 EXCEPT SELECT * FROM t VERSION AS OF 0)')).toBe(100);
      expect(await countIn(w, 't')).toBe(300);
    },
  );

  test('follows its parameter in a statement that runs again', async ({ w }) => {
    await threeVersions(w);
    const sql =
      'SELECT int(count(*)) FROM t VERSION AS OF :x WHERE id >= 0 UNION ALL SELECT int(count(*)) FROM t VERSION AS OF :y';
    for (const [x, y] of [
      [0, 2],
      [0, 2],
      [2, 0],
    ]) {
      const counts = (await w.session.query(sql, { params: { x, y } })).arrays().flat();
      expect(counts).toEqual([100 * (x + 1), 100 * (y + 1)]);
    }
  });

  test('is refused if it is not there', async ({ w }) => {
    const { t, adds } = await threeVersions(w);
    await t.logFile(`${padded(1)}.checkpoint.parquet`, [...HEAD, ...adds.slice(0, 2)]);
    t.cleanUp(0);
    await w.query('CREATE TABLE managed USING delta AS SELECT 1 id');
    const refusals = {
      't VERSION AS OF 0': /DELTA_VERSION_NOT_FOUND.*1 to 2/,
      't VERSION AS OF 3': /DELTA_VERSION_NOT_FOUND.*1 to 2/,
      "t TIMESTAMP AS OF '2024-01-01 12:00'": /DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION/,
      "t TIMESTAMP AS OF '2024-01-04'": /DELTA_TIMESTAMP_GREATER_THAN_COMMIT/,
      "t TIMESTAMP AS OF 'noon'": /DELTA_TIMESTAMP_INVALID/,
      't TIMESTAMP AS OF 5': /INVALID_TIME_TRAVEL_TIMESTAMP_EXPR/,
      "t VERSION AS OF 1 WITH (timestampAsOf '2024-01-02')": /INVALID_TIME_TRAVEL_SPEC/,
      'managed VERSION AS OF 0': /TIME_TRAVEL/,
      'parquet.`~/t` VERSION AS OF 0': /TIME_TRAVEL/,
      '(WITH t AS (SELECT 1) SELECT * FROM t VERSION AS OF 1)': /TIME_TRAVEL/,
    };
    for (const [from, refusal] of Object.entries(refusals))
      await expect(countIn(w, from), from).rejects.toThrow(refusal);
    expect(await countIn(w, 't VERSION AS OF 1')).toBe(200);
  });

  test('is found by the times that commits state, once they do', async ({ w }) => {
    const { t, adds } = await threeVersions(w);
    const configuration = { 'delta.enableInCommitTimestamps': 'true', 'delta.inCommitTimestampEnablementVersion': '3' };
    const at = (day) => ({ commitInfo: { inCommitTimestamp: Date.parse(day) } });
    t.commit(at('2024-02-01'), metadata({ id: 'long' }, [], configuration), removing(adds[0]));
    t.commit(at('2024-03-01'), removing(adds[1]));
    for (const [day, count] of Object.entries({ '01-31': 300, '02-01': 200, '02-29': 200, '03-01': 100 }))
      expect(await countIn(w, `t TIMESTAMP AS OF '2024-${day}'`), day).toBe(count);
  });
});

test('DESCRIBE HISTORY and DETAIL tell of the log', async ({ w }) => {
  const { adds } = await threeVersions(w);
  const linesOf = async (sql) =>
    (await w.query(sql))
      .format('hive')
      .trimEnd()
      .split('\n')
      .map((line) => line.split('\t'));
  const history = await linesOf("DESCRIBE HISTORY '~/t' LIMIT 2");
  expect(history.map((row) => [0, 1, 4, 5, 9].map((i) => row[i]))).toEqual([
    ['2', '2024-01-03 00:00:00', 'WRITE', '{"mode":"Append","n":"[1]"}', '1'],
    ['1', '2024-01-02 00:00:00', 'WRITE', '{"mode":"Append","n":"[1]"}', '0'],
  ]);
  expect(await linesOf('DESC HISTORY t')).toHaveLength(3);
  const [detail] = (await w.query('DESCRIBE DETAIL delta.`~/t`')).rows();
  expect(detail).toMatchObject({
    format: 'delta',
    location: `file:${w.path('t')}`,
    tableFeatures: ['deletionVectors'],
  });
  expect([detail.numFiles, detail.sizeInBytes].map(Number)).toEqual([
    3,
    adds.reduce((sum, { add }) => sum + add.size, 0),
  ]);
  await w.query('CREATE TABLE managed USING delta AS SELECT 1 id');
  await expect(w.query('DESCRIBE HISTORY managed')).rejects.toThrow(/DELTA_ONLY_OPERATION/);
});

test('nothing writes to a Delta Lake table, and dropping it leaves its files', async ({ w }) => {
  const { t } = await threeVersions(w);
  const before = readdirSync(w.path('.'), { recursive: true });
  for (const sql of [
    'INSERT INTO t VALUES (1)',
    'INSERT OVERWRITE delta.`~/t` VALUES (1)',
    'UPDATE t SET id = 1',
    'DELETE FROM delta.`~/t`',
    'MERGE INTO t USING range(1) s ON true WHEN MATCHED THEN DELETE',
    'TRUNCATE TABLE t',
    'ALTER TABLE t ADD COLUMN x INT',
    'OPTIMIZE t ZORDER BY (id)',
    'VACUUM t RETAIN 0 HOURS',
    "COPY t TO '~/new/' (format 'delta')",
    "CREATE TABLE u USING delta LOCATION '~/new' AS SELECT 1 id",
    "CREATE TABLE u (id INT) USING delta LOCATION '~/new'",
    'CREATE TABLE delta.`~/new` (id INT) USING delta',
  ])
    await expect(w.query(sql), sql).rejects.toThrow(/DELTA_UNSUPPORTED_WRITE/);
  await expect(w.session.insert('t', [{ id: 1 }])).rejects.toThrow(/DELTA_UNSUPPORTED_WRITE/);
  await expect(w.session.range(1).write.format('delta').mode('append').save(t.root)).rejects.toThrow(
    /DELTA_UNSUPPORTED_WRITE/,
  );
  await w.query('DROP TABLE t PURGE');
  expect(readdirSync(w.path('.'), { recursive: true })).toEqual(before);
});

test('a DataFrame overwrites no more of a managed table than Delta Lake would', async ({ w }) => {
  const writerOf = (rows) =>
    w.session.sql(`SELECT * FROM VALUES ${rows} v(day, n)`).write.format('delta').mode('overwrite').partitionBy('day');
  await writerOf("('mon', 1), ('tue', 2)").option('overwriteSchema', 'true').saveAsTable('t');
  await writerOf("('tue', 3)").option('partitionOverwriteMode', 'dynamic').saveAsTable('t');
  await expect(writerOf("('tue', 4)").option('replaceWhere', "day = 'tue'").saveAsTable('t')).rejects.toThrow(
    /replaceWhere/,
  );
  expect((await w.rows('SELECT * FROM t ORDER BY n')).flat()).toEqual(['mon', 1, 'tue', 3]);
});

test('allowedPaths bounds the files that a log may name', async ({ w }) => {
  const { t, adds } = await threeVersions(w);
  const session = await openSession({ allowedPaths: [t.root] });
  const count = () => arraysOf(session, `SELECT int(count(*)) FROM '${t.root}'`);
  expect(await count()).toEqual([[300]]);
  const outside = await t.file(ids(0, 1), { name: '../outside.parquet' });
  t.commit(outside);
  await expect(count()).rejects.toThrow(/PATH_NOT_ALLOWED/);
  t.commit(removing(outside), withVector(adds[0], t.storedVector([1], { prefix: '..' })));
  await expect(count()).rejects.toThrow(/PATH_NOT_ALLOWED/);
});

test('in S3, looking for a commit takes one request', async ({ w }) => {
  const { t, adds } = await threeVersions(w);
  const s3 = await startFakeS3({}, { pageSize: 4 });
  const upload = () => {
    for (const name of readdirSync(t.root, { recursive: true }))
      if (statSync(t.path(name)).isFile()) s3.objects.set(`lake/t/${name}`, readFileSync(t.path(name)));
    s3.requests.length = 0;
  };
  await t.checkpoint([...HEAD, ...adds]);
  t.commit(removing(adds[0]), withVector(adds[0], t.storedVector([1, 2])));
  upload();
  await s3.rows("CREATE TABLE t USING delta LOCATION 's3a://b/lake/t'");
  expect(s3.requests.filter(({ key }) => key.endsWith('0.json'))).toEqual([]);
  await s3.rows('CACHE TABLE t');
  upload();
  expect(await countIn(s3, 't')).toBe(298);
  expect(s3.requests.map(({ method, query }) => [method, query.get('start-after')])).toEqual([
    ['LIST', `lake/t/_delta_log/${padded(3)}`],
  ]);
  const added = await t.file(ids(0, 5), { name: 'k=a b/new.parquet' });
  t.commit(added);
  upload();
  expect(await countIn(s3, 't')).toBe(303);
  const fetched = s3.requests.filter(({ method }) => method === 'GET').map(({ key }) => key);
  expect(fetched).toEqual([`lake/t/_delta_log/${padded(4)}.json`, 'lake/t/k=a b/new.parquet']);
  expect(await countIn(s3, "'s3://b/lake/t' VERSION AS OF 0")).toBe(100);

  t.commit({ add: { ...added.add, path: `file:${t.path(adds[0].add.path)}` } });
  upload();
  await expect(countIn(s3, 't')).rejects.toThrow(/DELTA_UNSUPPORTED_PATH/);
});
