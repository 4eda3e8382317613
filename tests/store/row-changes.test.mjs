// UPDATE, DELETE and MERGE. tests/fuzz/model-changes.test.mjs compares many more with DuckDB.
import { describe, expect, test } from 'vitest';
import { arraysOf, openSession, temporaryFolder } from '../support/sessions.mjs';

const TABLES = [
  "CREATE TABLE t (id INT NOT NULL, v INT DEFAULT 7, s VARCHAR(4)) PARTITIONED BY (p STRING DEFAULT 'new')",
  "INSERT OVERWRITE t VALUES (1, 10, 'a', 'x'), (2, 20, 'b', 'y')",
  "INSERT INTO t VALUES (3, NULL, 'c', 'x')",
  "CREATE TABLE src AS SELECT * FROM VALUES ('n', 'z', 200, 2), ('m', 'z', 400, 4) AS v(s, p, v, id)",
];
const rowsOf = async (session) =>
  (await arraysOf(session, 'SELECT * FROM t ORDER BY id, v')).map((row) => row.join()).join(' ');
const countsOf = ({ metrics }) => [metrics.insertedRows, metrics.updatedRows, metrics.deletedRows];
const MERGE = 'MERGE INTO t USING src ON t.id = src.id';
const UNCHANGED = '1,10,a,x 2,20,b,y 3,,c,x';

test.each([
  ['DELETE FROM t WHERE v < 15', '2,20,b,y 3,,c,x', [0, 0, 1]],
  ['DELETE FROM t', '', [0, 0, 3]],
  ['DELETE FROM t WHERE false', UNCHANGED, [0, 0, 0]],
  ['DELETE FROM t a WHERE NOT EXISTS (SELECT 1 FROM src WHERE src.id = a.id)', '2,20,b,y', [0, 0, 2]],
  ['WITH k AS (SELECT max(id) AS id FROM t) DELETE FROM t WHERE id IN (TABLE k)', '1,10,a,x 2,20,b,y', [0, 0, 1]],
  ['UPDATE t SET v = id, id = v WHERE v IS NOT NULL', '3,,c,x 10,1,a,x 20,2,b,y', [0, 2, 0]],
  ["UPDATE default.t SET t.v = DEFAULT, p = 'moved' WHERE p = 'x'", '1,7,a,moved 2,20,b,y 3,7,c,moved', [0, 2, 0]],
  ['UPDATE t AS a SET v = (SELECT max(v) FROM src WHERE id = a.id)', '1,,a,x 2,200,b,y 3,,c,x', [0, 3, 0]],
  ['UPDATE t SET v = 100 / (id - 1) WHERE id > 1', '1,10,a,x 2,100,b,y 3,50,c,x', [0, 2, 0]],
  [
    `${MERGE} WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`,
    '1,10,a,x 2,200,n,z 3,,c,x 4,400,m,z',
    [1, 1, 0],
  ],
  [`${MERGE} WHEN NOT MATCHED BY TARGET THEN INSERT (id, s) VALUES (id, s)`, `${UNCHANGED} 4,7,m,new`, [1, 0, 0]],
  [
    `${MERGE} WHEN MATCHED AND t.v > 99 THEN DELETE WHEN MATCHED THEN UPDATE SET v = t.v + src.v
      WHEN NOT MATCHED BY SOURCE AND v IS NULL THEN DELETE WHEN NOT MATCHED BY SOURCE THEN UPDATE SET v = -v`,
    '1,-10,a,x 2,220,b,y',
    [0, 2, 1],
  ],
  [
    `${MERGE} WHEN MATCHED AND 1 / (src.id - 4) < 0 THEN UPDATE SET v = 2 / (4 - src.id)
      WHEN NOT MATCHED AND id = 2 THEN INSERT (id) VALUES (1 / (id - 4))`,
    '1,10,a,x 2,1,b,y 3,,c,x',
    [0, 1, 0],
  ],
  ['MERGE INTO t USING (VALUES 1, 1) s(id) ON t.id = s.id WHEN MATCHED THEN DELETE', '2,20,b,y 3,,c,x', [0, 0, 1]],
  [
    'MERGE INTO t USING t AS u ON t.id = u.id + 1 WHEN MATCHED AND t.id IN (SELECT id FROM src) THEN UPDATE SET s = u.s',
    '1,10,a,x 2,20,a,y 3,,c,x',
    [0, 1, 0],
  ],
  [
    'WITH s AS (SELECT 3 AS low) MERGE INTO t USING s ON id >= low WHEN NOT MATCHED THEN INSERT (id) VALUES (low) WHEN NOT MATCHED BY SOURCE THEN DELETE',
    '3,,c,x',
    [0, 0, 2],
  ],
  ["INSERT OVERWRITE t PARTITION (p = 'x') VALUES (5, 5, 'e')", '2,20,b,y 5,5,e,x', [1, 0, 2]],
  ['TRUNCATE TABLE t', '', [0, 0, 3]],
])('%s', async (sql, expected, counts) => {
  const path = temporaryFolder();
  const session = await openSession({ path }, ...TABLES, 'CACHE TABLE t');
  expect(countsOf(await session.query(sql))).toEqual(counts);
  expect(await rowsOf(session)).toBe(expected);
  await session.query('UNCACHE TABLE t');
  await session.close();
  expect(await rowsOf(await openSession({ path }))).toBe(expected);
});

test.each([
  ['UPDATE t SET v = 1 / (id - 3)', 'DIVIDE_BY_ZERO'],
  ['UPDATE t SET id = v', 'NOT_NULL_ASSERT_VIOLATION'],
  ['INSERT INTO t (v) VALUES (1)', 'NOT_NULL_ASSERT_VIOLATION'],
  ["INSERT INTO t SELECT nullif(id, 4000), 1, 'a', 'x' FROM range(5000)", 'NOT_NULL_ASSERT_VIOLATION'],
  [`${MERGE} WHEN NOT MATCHED THEN INSERT (v) VALUES (v)`, 'NOT_NULL_ASSERT_VIOLATION'],
  ["UPDATE t SET s = 'too long'", 'EXCEED_LIMIT_LENGTH'],
  ['UPDATE t SET v = s', 'INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST'],
  ['UPDATE t SET v = 1, V = 2', 'DATATYPE_MISMATCH.INVALID_ROW_LEVEL_OPERATION_ASSIGNMENTS'],
  ['UPDATE t SET w = 1', 'UNRESOLVED_COLUMN.WITH_SUGGESTION'],
  ['UPDATE t SET v = max(v)', 'UNSUPPORTED_EXPR_FOR_OPERATOR'],
  ['DELETE FROM t WHERE `$number` = 0', 'UNRESOLVED_COLUMN.WITH_SUGGESTION'],
  ['DELETE FROM t WHERE v', 'DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN'],
  ['MERGE INTO t USING src ON t.id = 1 WHEN MATCHED THEN UPDATE SET v = 0', 'MERGE_CARDINALITY_VIOLATION'],
  ['MERGE INTO t USING src ON t.id = 1 WHEN MATCHED AND src.id = 2 THEN DELETE', 'MERGE_CARDINALITY_VIOLATION'],
  ['MERGE INTO t USING range(3) r ON t.id = r.id WHEN NOT MATCHED THEN INSERT *', 'UNRESOLVED_COLUMN.WITH_SUGGESTION'],
  [`${MERGE} WHEN NOT MATCHED AND t.v = 1 THEN INSERT *`, 'UNRESOLVED_COLUMN.WITH_SUGGESTION'],
  [`${MERGE} WHEN NOT MATCHED BY SOURCE THEN UPDATE SET v = src.v`, 'UNRESOLVED_COLUMN.WITH_SUGGESTION'],
  [`${MERGE} WHEN MATCHED AND rand() < 1 THEN DELETE`, 'UNSUPPORTED_MERGE_CONDITION.NON_DETERMINISTIC'],
  [`${MERGE} WHEN MATCHED THEN DELETE WHEN MATCHED THEN UPDATE SET *`, 'NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION'],
  [`${MERGE} WHEN NOT MATCHED BY SOURCE THEN UPDATE SET *`, 'PARSE_SYNTAX_ERROR'],
  [`${MERGE} WHEN MATCHED THEN INSERT *`, 'PARSE_SYNTAX_ERROR'],
  [`${MERGE} WHEN NOT MATCHED THEN DELETE`, 'PARSE_SYNTAX_ERROR'],
  [MERGE, 'MERGE_WITHOUT_WHEN'],
])('%s fails with %s, and changes nothing', async (sql, condition) => {
  const session = await openSession({}, ...TABLES);
  await expect(session.query(sql)).rejects.toMatchObject({ condition });
  expect(await rowsOf(session)).toBe(UNCHANGED);
});

test('fields of a struct are set one by one, and parameters and DataFrames can be read', async () => {
  const session = await openSession(
    {},
    'CREATE TABLE t (id INT, s STRUCT<a: INT, b: STRUCT<c: CHAR(2), d: INT>>)',
    "INSERT INTO t VALUES (1, (1, ('c', 2))), (2, NULL)",
  );
  session.range(1, 3).createOrReplaceTempView('ids');
  await session.query('UPDATE t SET s.b.c = :text, t.s.a = id * 5 WHERE id IN (TABLE ids)', { params: { text: 'z' } });
  expect(await arraysOf(session, 'SELECT s FROM t')).toEqual([
    [{ a: 5, b: { c: 'z ', d: 2 } }],
    [{ a: 10, b: { c: 'z ', d: null } }],
  ]);
});

test('files outside the store are refused, with the alternative', async () => {
  const folder = temporaryFolder();
  const session = await openSession({}, `CREATE TABLE t (n INT NOT NULL) USING parquet LOCATION '${folder}'`);
  for (const sql of [
    'UPDATE t SET n = 1',
    `DELETE FROM parquet.\`${folder}\``,
    'MERGE INTO t USING range(1) ON true WHEN MATCHED THEN DELETE',
    'OPTIMIZE t',
    'VACUUM t',
    'ALTER TABLE t DROP COLUMN n',
  ])
    await expect(session.query(sql), sql).rejects.toThrow(/TABLE_OPERATION.*CREATE TABLE \.\.\. AS/);
  await expect(session.query('INSERT INTO t VALUES (NULL)')).rejects.toThrow('NOT NULL');
});

describe('in a large table', () => {
  const LARGE = "CREATE TABLE t AS SELECT id, id * 7919 % 400000 AS scattered, 'old' AS s FROM range(400000)";

  test.each([
    "UPDATE t SET s = 'new' WHERE scattered = 7919",
    "MERGE INTO t USING (VALUES 7919) v(k) ON scattered + 0 = k WHEN MATCHED THEN UPDATE SET s = 'new'",
  ])('the other columns are read only for the row that changes: %s', async (sql) => {
    const session = await openSession({}, LARGE);
    const { metrics } = await session.query(sql);
    expect(metrics.sourceRows).toBe(400_001);
    expect(await arraysOf(session, "SELECT * FROM t WHERE s = 'new' OR id = 1")).toEqual([[1, 7919, 'new']]);
  });

  test('a source of random rows is computed once', async () => {
    const session = await openSession({}, LARGE);
    session.udf.register('draw', (n) => n * 1000 + Math.floor(Math.random() * 1000), {
      parameters: ['INT'],
      returns: 'INT',
      deterministic: false,
    });
    const result = await session.query(`MERGE INTO t USING (SELECT draw(int(id)) AS k FROM range(300)) ON id = k
      WHEN MATCHED THEN UPDATE SET s = 'new' WHEN NOT MATCHED THEN INSERT (id) VALUES (k)`);
    expect(countsOf(result)).toEqual([0, 300, 0]);
  });

  test('a stream and a lazy checkpoint keep their snapshot', async () => {
    const session = await openSession({}, LARGE, 'CREATE TABLE u AS SELECT id FROM range(9)');
    const checkpoint = await session.table('u').checkpoint(false);
    for (const sql of ['DELETE FROM u WHERE id > 2', 'OPTIMIZE u']) await session.query(sql);
    expect(
      await checkpoint
        .agg({ id: 'sum' })
        .run()
        .then((result) => result.arrays()),
    ).toEqual([[36]]);
    let rowCount = 0;
    for await (const batch of session.stream('SELECT s FROM t')) {
      if (rowCount === 0) for (const sql of ['DELETE FROM t WHERE id % 2 = 0', 'VACUUM t']) await session.query(sql);
      rowCount += batch.numRows;
    }
    expect(rowCount).toBe(400_000);
  });
});

test('overlapping writers lose nothing', async () => {
  const session = await openSession({}, 'CREATE TABLE t AS SELECT id, 0 AS hits FROM range(3)');
  const writes = Array.from({ length: 30 }, (_, i) => [
    session.query('UPDATE t SET hits = hits + 1 WHERE id = 0'),
    session.query(`MERGE INTO t USING (VALUES 9) v(k) ON id = k
      WHEN MATCHED THEN UPDATE SET hits = hits + 1 WHEN NOT MATCHED THEN INSERT (id, hits) VALUES (k, 1)`),
    session.insert('t', [{ id: 1, hits: 1 }]),
    i % 5 === 0 && session.query('OPTIMIZE t'),
  ]);
  await Promise.all(writes.flat());
  expect((await arraysOf(session, 'SELECT sum(hits) FROM t GROUP BY id ORDER BY id')).flat()).toEqual([30, 30, 0, 30]);
});

describe('a write that is out of time does not commit, though no timer could fire while it worked', () => {
  test.each([
    'INSERT INTO t SELECT slow(1)',
    'INSERT OVERWRITE t SELECT slow(1)',
    'UPDATE t SET n = slow(n)',
    'DELETE FROM t WHERE slow(n) > 0',
    'CREATE OR REPLACE TABLE t AS SELECT slow(1) AS n',
    'INSERT INTO outside SELECT slow(1)',
    'INSERT OVERWRITE outside SELECT slow(1)',
  ])('%s', async (sql) => {
    const session = await openSession(
      {},
      'CREATE TABLE t AS SELECT 5 AS n',
      `CREATE TABLE outside USING parquet LOCATION '${temporaryFolder()}' AS SELECT 6 AS n`,
    );
    const slow = (n) => {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150);
      return n + 100;
    };
    session.udf.register('slow', slow, { parameters: ['INT'], returns: 'INT', deterministic: false });
    await expect(session.query(sql, { signal: AbortSignal.timeout(100) })).rejects.toThrow('QUERY_CANCELLED');
    expect(await arraysOf(session, 'TABLE t UNION ALL TABLE outside')).toEqual([[5], [6]]);
  });
});
