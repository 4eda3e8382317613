import { execFileSync } from 'node:child_process';
import { tableFromArrays } from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { functions as F, sql, Window } from '../../dist/index.js';
import { arraysOf, openSession } from '../support/sessions.mjs';
import { arraysIn, failure, openShop, sortedArraysIn, throwing } from './frames.mjs';

/** With its columns numbered in order of appearance. */
function optimizedIn(text) {
  const plan = text.split('== Optimized Logical Plan ==')[1].split('== Physical')[0];
  const ids = [...new Set(plan.match(/#\d+/g))];
  return plan.replace(/#\d+/g, (id) => `#${ids.indexOf(id)}`);
}

const byRegion = Window.partitionBy('region').orderBy('id');

const TWINS = {
  'SELECT id, amount * 2 AS twice FROM sales WHERE amount > 10': ({ sales }) =>
    sales.filter(F.col('amount').gt(10)).select('id', F.col('amount').multiply(2).as('twice')),
  'SELECT *, upper(item) AS loud FROM sales': ({ sales }) => sales.withColumn('loud', F.upper('item')),
  'SELECT id, item FROM sales': ({ sales }) => sales.drop('region', F.col('amount'), 'absent'),
  'SELECT region, sum(amount) FROM sales GROUP BY region': ({ sales }) => sales.groupBy('region').sum('amount'),
  'SELECT region, count(1) AS count FROM sales GROUP BY region': ({ sales }) => sales.groupBy('region').count(),
  'SELECT region, item, max(id) FROM sales GROUP BY ROLLUP (region, item)': ({ sales }) =>
    sales.rollup('region', 'item').max('id'),
  'SELECT region, item, max(id) FROM sales GROUP BY CUBE (region, item)': ({ sales }) =>
    sales.cube('region', 'item').agg({ id: 'max' }),
  'SELECT count(DISTINCT item) FROM sales': ({ sales }) => sales.agg(F.countDistinct('item')),
  'SELECT * FROM sales JOIN regions USING (region)': ({ sales, regions }) => sales.join(F.broadcast(regions), 'region'),
  'SELECT * FROM sales FULL JOIN regions USING (region)': ({ sales, regions }) =>
    sales.join(regions, ['region'], 'outer'),
  'SELECT * FROM sales s ANTI JOIN regions r ON s.region = r.region': ({ sales, regions }) =>
    sales.join(regions, sales.col('region').equalTo(regions.col('region')), 'left_anti'),
  'SELECT * FROM sales ORDER BY amount DESC NULLS FIRST LIMIT 2': ({ sales }) =>
    sales.orderBy(F.desc_nulls_first('amount')).limit(2),
  'SELECT DISTINCT item FROM sales': ({ sales }) => sales.select('item').distinct(),
  'SELECT region FROM sales EXCEPT SELECT region FROM regions': ({ sales, regions }) =>
    sales.select('region').except(regions.select('region')),
  "SELECT CASE WHEN id IN (1, 2) THEN 'a' ELSE 'b' END AS c FROM sales": ({ sales }) =>
    sales.select(
      F.when(F.col('id').isin([1, 2]), 'a')
        .otherwise('b')
        .as('c'),
    ),
  'SELECT sum(amount) OVER (PARTITION BY region ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS s FROM sales':
    ({ sales }) => sales.select(F.sum('amount').over(byRegion.rowsBetween(-1, Window.currentRow)).as('s')),
};

test.each(Object.entries(TWINS))('a DataFrame has the plan and rows of %s', async (text, build) => {
  const shop = await openShop();
  const [frame, result] = [build(shop), await shop.session.query(text)];
  const [[explained]] = await arraysOf(shop.session, `EXPLAIN EXTENDED ${text}`);
  expect(optimizedIn(await frame.explainString('extended'))).toBe(optimizedIn(explained));
  expect(await frame.schema()).toEqual(result.columns);
  expect(await arraysIn(frame)).toEqual(result.arrays());
});

describe('columns', () => {
  test('withColumn replaces in place, and sees the old value', async () => {
    const { sales } = await openShop();
    const changed = sales.withColumns({ ID: F.col('id').plus(10), old: 'id' }).withColumnRenamed('item', 'what');
    expect(await changed.first()).toEqual({ ID: 11, region: 'north', what: 'tea', amount: 10, old: 1 });
  });

  test('a filter or a sort may use a column that was left out', async () => {
    const { sales } = await openShop();
    expect(await arraysIn(sales.select('item').filter('id > 3').orderBy(F.desc('id')))).toEqual([['jam'], ['tea']]);
  });

  test('a filter or a sort after agg may aggregate too', async () => {
    const { sales } = await openShop();
    const counts = sales.groupBy('region').count();
    expect(await arraysIn(counts.orderBy(F.max('id').desc()).limit(1))).toEqual([['west', 1]]);
    expect(await arraysIn(counts.filter('min(id) = 3'))).toEqual([['south', 2]]);
  });

  test('a misspelt column fails at the call, once the schema is known', async () => {
    const { session, sales } = await openShop();
    expect(() => sales.filter('id > 1').select('amuont')).toThrow(throwing('UNRESOLVED_COLUMN', 'amount'));
    const table = session.table('sales');
    const namesIt = () => table.select('amuont');
    await expect(namesIt().count()).rejects.toMatchObject({ stack: expect.stringContaining('namesIt') });
    await table.schema();
    expect(namesIt).toThrow(throwing('UNRESOLVED_COLUMN', 'amount'));
  });

  test("JavaScript's operators are refused", () => {
    expect(() => F.col('a') > 1).toThrow(/plus\(\) and gt\(\)/);
  });

  test('functions take names, text and lambdas where PySpark does', async () => {
    const session = await openSession();
    const frame = session.createDataFrame([{ 'a b': 'x-y', list: [1, 2] }]);
    const columns = [
      F.split('a b', '-'),
      F.concat_ws('+', 'a b', F.lit('z')),
      F.transform('list', (x, i) => x.plus(i)),
      F.struct('list').getField('list').getItem(1),
    ];
    expect(await arraysIn(frame.select(columns))).toEqual([[['x', 'y'], 'x-y+z', [1, 3], 2]]);
    expect(await arraysIn(frame.select(F.ltrim('a b', F.lit('x'))))).toEqual([['-y']]);
    expect(await arraysIn(frame.withColumn('n', F.explode('list')).select('n'))).toEqual([[1], [2]]);
  });

  test('the types of `functions` follow the definitions', () => {
    expect(() =>
      execFileSync(process.execPath, ['scripts/function-types.mjs', '--check'], { stdio: 'pipe' }),
    ).not.toThrow();
  });
});

describe.each([false, true])('df.col, cached: %s', (isCached) => {
  const open = async () => {
    const shop = await openShop();
    if (isCached) shop.sales.cache();
    return shop;
  };

  test('tells the sides of a self-join apart', async () => {
    const { sales } = await open();
    const later = sales.filter('id > 3');
    const pairs = sales.join(later, sales.col('id').plus(1).equalTo(later.col('id')));
    expect(await sortedArraysIn(pairs.select(sales.col('id'), later.col('id')))).toEqual([
      [3, 4],
      [4, 5],
    ]);
    expect(await pairs.select(later.col('*')).orderBy('id').first()).toMatchObject({ id: 4, amount: null });
    expect(await sortedArraysIn(pairs.drop(later.col('id')).select('id'))).toEqual([[3], [4]]);
    expect((await pairs.drop(later.col('id')).columns()).filter((name) => name === 'id')).toHaveLength(1);
  });

  test('refuses to guess between two copies of one DataFrame', async () => {
    const { sales } = await open();
    expect(() => sales.join(sales, sales.col('id').lt(sales.col('amount')))).toThrow(
      throwing('AMBIGUOUS_COLUMN_REFERENCE'),
    );
    expect(await sales.as('a').join(sales.as('b'), F.expr('a.id < b.id')).count()).toBe(10);
  });

  test('follows a column through a union, a grouping and a join on names', async () => {
    const { sales, regions } = await open();
    expect(await sales.union(sales).filter(sales.col('id').equalTo(1)).count()).toBe(2);
    expect(await sales.groupBy(sales.col('item')).count().filter(sales.col('item').equalTo('tea')).first()).toEqual({
      item: 'tea',
      count: 3,
    });
    const joined = sales.join(regions, 'region', 'left');
    if (isCached) joined.cache();
    expect(await joined.filter(regions.col('region').isNull()).count()).toBe(1);
    expect(() => sales.join(regions, 'region', 'semi').select(regions.col('region'))).toThrow(
      throwing('CANNOT_RESOLVE_DATAFRAME_COLUMN'),
    );
  });
});

describe('steps that SQL lacks', () => {
  test('pivot finds its values, or takes them', async () => {
    const { sales } = await openShop();
    const grouped = sales.groupBy('region');
    expect(await grouped.pivot('item').sum('amount').orderBy('region').collect()).toEqual([
      { region: 'north', jam: 20, tea: 10 },
      { region: 'south', jam: null, tea: 30 },
      { region: 'west', jam: 50, tea: null },
    ]);
    expect(await grouped.pivot('item', ['tea']).count().columns()).toEqual(['region', 'tea']);
    expect(await sales.limit(1).unpivot(['item'], ['id', 'amount'], 'k', 'v').collect()).toEqual([
      { item: 'tea', k: 'id', v: 1 },
      { item: 'tea', k: 'amount', v: 10 },
    ]);
  });

  test('dropDuplicates keeps whole rows', async () => {
    const { sales } = await openShop();
    expect(await sortedArraysIn(sales.dropDuplicates('item'))).toEqual([
      [1, 'north', 'tea', 10],
      [2, 'north', 'jam', 20],
    ]);
  });

  test('unionByName lines up columns and fields', async () => {
    const session = await openSession();
    const left = session.sql("SELECT 1 AS a, named_struct('x', 1, 'y', 2) AS s");
    const right = session.sql("SELECT named_struct('y', 4, 'x', 3) AS s, 2 AS A, 'c' AS c");
    expect(await left.unionByName(right, { allowMissingColumns: true }).collect()).toEqual([
      { a: 1, s: { x: 1, y: 2 }, c: null },
      { a: 2, s: { x: 3, y: 4 }, c: 'c' },
    ]);
    expect(() => left.unionByName(right)).toThrow(/allowMissingColumns/);
  });

  test('na treats NaN as missing, and matches values to types', async () => {
    const session = await openSession();
    const frame = session.createDataFrame(
      [
        [1, Number.NaN, 'a'],
        [null, 2.5, null],
        [null, null, null],
      ],
      'i INT, d DOUBLE, s STRING',
    );
    expect(await arraysIn(frame.na.fill(0))).toEqual([
      [1, 0, 'a'],
      [0, 2.5, null],
      [0, 0, null],
    ]);
    expect(await arraysIn(frame.fillna({ s: '?' }).na.replace('a', 'b').select('s'))).toEqual([['b'], ['?'], ['?']]);
    const counts = [frame.na.drop(), frame.na.drop('all'), frame.dropna({ thresh: 2 }), frame.na.drop(['d'])].map(
      (kept) => kept.count(),
    );
    expect(await Promise.all(counts)).toEqual([0, 2, 1, 1]);
  });

  test('describe', async () => {
    const { sales } = await openShop();
    expect(await arraysIn(sales.describe('id', 'item'))).toEqual([
      ['count', '5', '5'],
      ['mean', '3.0', null],
      ['stddev', '1.5811388300841898', null],
      ['min', '1', 'jam'],
      ['max', '5', 'tea'],
    ]);
  });

  test('a random split has each row once, and a sample is the same in each action', async () => {
    const numbers = (await openSession()).range(0, 10_000, 1, 4);
    const [train, held] = numbers.randomSplit([3, 1]);
    expect(
      await train
        .union(held)
        .agg('count(*)', 'count(DISTINCT id)')
        .run()
        .then((result) => result.arrays()),
    ).toEqual([[10_000, 10_000]]);
    expect(Math.abs((await numbers.sample(0.25, 1).count()) - 2500)).toBeLessThan(200);
    expect(await held.count()).toBe((await held.collect()).length);
  });

  test('a random split does not depend on the order of the rows, and parts equal rows', async () => {
    const session = await openSession();
    const rows = session.range(1000).selectExpr('id % 2 AS k', 'map(1, id % 4) AS m');
    const [part, reordered] = [rows, rows.repartition(7)].map((frame) => frame.randomSplit([1, 1], 5)[0]);
    expect(await sortedArraysIn(part)).toEqual(await sortedArraysIn(reordered));
    expect(Math.abs((await part.filter('m[1] = 0').count()) - 125)).toBeLessThan(40);
  });

  test('repartition and coalesce set the partitions', async () => {
    const numbers = (await openSession()).range(0, 1000, 1, 8);
    const placed = (frame) => frame.withColumn('p', F.spark_partition_id());
    const countOf = (frame) => placed(frame).select('p').distinct().count();
    expect([
      await countOf(numbers.repartition(5)),
      await countOf(numbers.coalesce(3)),
      await countOf(numbers.coalesce(20)),
    ]).toEqual([5, 3, 8]);
    expect(await arraysIn(numbers.coalesce(1))).toEqual(await arraysIn(numbers));
    expect(
      await placed(numbers.repartition(4, F.expr('id % 10')))
        .selectExpr('id % 10', 'p')
        .distinct()
        .count(),
    ).toBe(10);
    expect(await numbers.repartition(3).count()).toBe(1000);
  });
});

describe('sources', () => {
  test('createDataFrame infers types from all rows, and reads Arrow', async () => {
    const session = await openSession();
    const frame = session.createDataFrame([
      { n: 1, x: 1, at: new Date(0) },
      { n: 2, x: 1.5, tags: ['a'] },
    ]);
    expect((await frame.schema()).map(({ type }) => type)).toEqual(['bigint', 'double', 'timestamp', 'array<string>']);
    expect(await session.createDataFrame(await frame.toArrow()).collect()).toEqual(await frame.collect());
    expect(await session.createDataFrame(tableFromArrays({ s: ['a', 'b'] })).collect()).toEqual([
      { s: 'a' },
      { s: 'b' },
    ]);
  });

  test.each([
    [[[1], [1.5]], 'n INT', 'Row 2, column `n`'],
    [[[2 ** 31]], 'n INT', 'not a value of type INT'],
    [[[1, 2]], 'n INT', 'Row 1 has 2 values'],
    [[{ nmae: 'x' }], 'name STRING', 'nmae'],
    [[{ a: 1 }, { a: 'x' }], undefined, 'Row 2'],
    [[], undefined, 'Pass a schema'],
  ])('createDataFrame refuses %j as %s', async (rows, schema, text) => {
    const session = await openSession();
    expect(() => session.createDataFrame(rows, schema)).toThrow(text);
  });

  test('a DataFrame keeps the view that it was made from', async () => {
    const { session } = await openShop();
    const bumped = session.table('sales').withColumn('id', 'id + 1');
    bumped.createOrReplaceTempView('sales');
    expect(await arraysIn(bumped.agg('min(id)'))).toEqual([[2]]);
    expect(await arraysOf(session, 'SELECT min(id) FROM sales')).toEqual([[2]]);
  });

  test('session.sql takes parameters and refuses commands', async () => {
    const { session } = await openShop();
    const from = (id) => session.sql(sql`SELECT id FROM sales WHERE id = ${id}`);
    expect(await arraysIn(from(1).union(from(2)))).toEqual([[1], [2]]);
    expect(() => session.sql('CLEAR CACHE')).toThrow(/session\.query/);
    await expect(session.table('sale').count()).rejects.toMatchObject(failure('TABLE_OR_VIEW_NOT_FOUND', 'sales'));
  });
});

const LONG_CHAINS = {
  'withColumn of one name': [(frame) => frame.withColumn('v', F.col('v').plus(1)), [10, 1009]],
  'withColumn of new names': [
    (frame, i) => frame.withColumns({ [`c${i}`]: F.col('v'), v: F.col('v').plus(1) }),
    [10, 1009],
  ],
  filter: [(frame, i) => frame.filter(F.col('v').notEqual(i + 5)), [5, 4]],
  'union on the left': [(frame, i, row) => frame.union(row(i)), [1010, 999]],
  'union on the right': [(frame, i, row) => row(i).union(frame), [1010, 999]],
};

test.each(Object.entries(LONG_CHAINS))('a thousand steps of %s', { timeout: 60_000 }, async (_, [step, expected]) => {
  const session = await openSession();
  let frame = session.range(10).toDF('v');
  for (let i = 0; i < 1000; i++) frame = step(frame, i, (value) => session.range(value, value + 1).toDF('v'));
  expect(await arraysIn(frame.agg('count(*)', 'max(v)'))).toEqual([expected]);
});

test('the durations of window and the pattern of try_to_date are text', async () => {
  const frame = (await openSession()).sql("SELECT TIMESTAMP_NTZ '2024-05-01 09:20:00' AS at, '2024/05/02' AS day");
  const selected = frame.select(F.window('at', '15 minutes').getField('start'), F.try_to_date('day', 'yyyy/MM/dd'));
  expect(await arraysIn(selected)).toEqual([['2024-05-01T09:15:00', '2024-05-02']]);
});

test('dropDuplicates gives 0.0 for a key of -0.0, and its other columns as they are', async () => {
  const rows = (await openSession()).sql('SELECT -0.0D AS key, -0.0D AS other');
  const unique = rows.dropDuplicates(['key']).select(rows.col('key'), 'other');
  expect(await unique.collect()).toEqual([{ key: 0, other: -0 }]);
});
