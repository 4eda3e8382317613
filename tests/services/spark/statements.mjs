import { expect, test } from 'vitest';
import { failure } from '../../api/frames.mjs';
import { arraysOf, openSession } from '../../support/sessions.mjs';
import { ENDLESS, openRemote, SMALL } from './cluster.mjs';

const ALL_TYPES = `SELECT true AS a, 1Y AS b, 2S AS c, 3 AS d, 9007199254740993 AS e, 1.5F AS f, double('nan') AS g,
  -12345678901234567890123456789.123456789 AS h, 'é😀' AS i, X'00FF' AS j, DATE '0001-02-03' AS k,
  TIMESTAMP '1969-12-31 23:59:59.999999' AS l, TIMESTAMP_NTZ '2030-01-02 03:04:05.000006' AS m, INTERVAL '-3' YEAR AS n,
  INTERVAL '1:02' HOUR TO MINUTE AS o, make_interval(1, 2, 0, 3, 4, 5, 6.5) AS p, array(1, NULL) AS q,
  map('k', array(named_struct('x', 1.5))) AS r, struct(1 AS x, 'y' AS x) AS s, NULL AS t, array() AS u, 'twin' AS a`;

async function expectSameAnswer(sessions, sql, options) {
  const [remote, local] = await Promise.all(sessions.map((session) => session.query(sql, options)));
  const seen = (result) => [result.columns.map(({ name, type }) => [name, type]), result.format('hive')];
  expect(seen(remote), sql).toEqual(seen(local));
}

test('values of every type arrive unchanged, in the zone of the session', async () => {
  const sessions = [await openRemote(), await openSession()];
  await expectSameAnswer(sessions, ALL_TYPES);
  await expectSameAnswer(sessions, `${ALL_TYPES} LIMIT 0`);
  for (const change of ["SET TIME ZONE 'Asia/Tokyo'", 'RESET']) {
    for (const session of sessions) await session.query(change);
    await expectSameAnswer(sessions, 'SELECT timestamp_seconds(0) AS t, current_timezone() AS zone');
  }
});

test('parameters work as they do locally', async () => {
  const sessions = [await openRemote(), await openSession()];
  const values = [
    0,
    2 ** 40,
    0.5,
    10n ** 30n,
    "it's :x \\ ?",
    '',
    false,
    null,
    new Date(-1),
    Buffer.from('a'),
    [1, null],
  ];
  await expectSameAnswer(sessions, `SELECT ${values.map((_, i) => `? AS c${i}`)}`, { params: values });
  for (const ids of [[1, 3], []]) {
    const sql = 'SELECT id, :tag AS tag FROM range(5) WHERE id IN (:ids) ORDER BY id';
    await expectSameAnswer(sessions, sql, { params: { ids, tag: 'x' } });
  }
  await expectSameAnswer(sessions, 'SELECT ? AS a, 2 IN (?, ?) AS b, ? AS c', { params: [7, [1, 2], 5, [8]] });
});

test('errors have their condition, state and position, and the session goes on', async () => {
  const session = await openRemote();
  await expect(session.query("SELECT '😀',\n  nmae FROM range(1)")).rejects.toMatchObject({
    name: 'SqlError',
    condition: 'UNRESOLVED_COLUMN.WITH_SUGGESTION',
    sqlState: '42703',
    position: { line: 2, column: 3 },
  });
  await expect(session.query('SELECT 1 +\n) 2')).rejects.toMatchObject({
    condition: 'PARSE_SYNTAX_ERROR',
    position: { line: 2, column: 1 },
  });
  await expect(session.query('SELECT 1 / id FROM range(1)')).rejects.toMatchObject(failure('DIVIDE_BY_ZERO'));
  await expect(session.query("SELECT parse_json('1') AS v")).rejects.toMatchObject(
    failure('UNSUPPORTED_DATATYPE', '`v`'),
  );
  expect(await arraysOf(session, 'SELECT java_method("java.lang.Math", "abs", -2)')).toEqual([['2']]);
});

test('a stream gives every row in order, and progress is reported', async () => {
  const session = await openRemote();
  const reports = [];
  let next = 0n;
  const options = { onProgress: (progress) => reports.push(progress) };
  for await (const batch of session.stream('SELECT id FROM range(0, 500000, 1, 20)', options))
    for (const id of batch.getChild('id').toArray()) if (id === next) next++;
  expect(next).toBe(500_000n);
  expect(reports.at(-1)).toMatchObject({ totalTasks: 20 });
});

test('aborting and closing stop the work on the cluster', async () => {
  const [session, closed] = [await openRemote(), await openRemote()];
  const controller = new AbortController();
  const options = { signal: controller.signal, onProgress: () => controller.abort() };
  await expect(session.query(ENDLESS, options)).rejects.toMatchObject(failure('QUERY_CANCELLED'));
  // Spark may submit a job just after it was told to cancel it, and an endless one would then hold the cluster.
  await expect(session.query(SMALL, { signal: AbortSignal.timeout(1) })).rejects.toMatchObject(
    failure('QUERY_CANCELLED'),
  );
  await expect(closed.query(ENDLESS, { onProgress: () => closed.close() })).rejects.toMatchObject(
    failure('QUERY_CANCELLED'),
  );
  await expect(closed.query(SMALL)).rejects.toMatchObject(failure('SESSION_CLOSED'));
  expect(await arraysOf(session, SMALL)).toEqual([[10]]);
});

test('a new session has its own temporary views', async () => {
  const session = await openRemote('CREATE TEMP VIEW mine AS SELECT 1');
  const other = session.newSession();
  expect([await session.catalog.tableExists('mine'), await other.catalog.tableExists('mine')]).toEqual([true, false]);
  await other.close();
});
