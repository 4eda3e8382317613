import { join } from 'node:path';
import { expect, test } from 'vitest';
import { functions as F, Window } from '../../../dist/index.js';
import { arraysIn, failure, openShop, sortedArraysIn } from '../../api/frames.mjs';
import { SHAPING_CASES } from '../../api/shaping-cases.mjs';
import { temporaryFolder } from '../../support/sessions.mjs';
import { freshName, openRemote, urlOf } from './cluster.mjs';

const [id, amount] = [F.col('id'), F.col('amount')];
const byId = Window.partitionBy('region').orderBy(F.desc('id'));

const FRAMES = {
  operators: ({ sales }) =>
    sales.select(
      id.plus(1),
      id.mod(2).equalTo(0).not().as('odd'),
      id.negate().as('n'),
      amount.eqNullSafe(null),
      F.bitwise_not('id'),
      id.between(2, 3).or(id.isin(5)).as('b'),
      F.col('item').ilike('T%').as('t'),
      F.col('item').try_cast('INT'),
      id.cast('DECIMAL(5,1)'),
    ),
  'nested values': ({ sales }) =>
    sales.select(
      F.struct('id', 'item').getField('item').as('f'),
      F.transform(F.array('id', 'amount'), (x, i) => x.plus(i))
        .getItem(1)
        .as('l'),
      F.when(id.gt(2), 'a').otherwise('b').as('w'),
      F.posexplode(F.lit([7, 8])).as('p', 'v'),
    ),
  'SQL text': ({ sales }) =>
    sales
      .filter(F.expr('id IN (SELECT id + 1 FROM sales) AND id > 0').and(id.lt(5)))
      .select(F.expr('id * 2 AS a').as('b'), F.expr("DATE '2030-01-01'")),
  columns: ({ sales }) =>
    sales
      .withColumns({ id: 'id + 1', z: F.lit(0) })
      .withColumnRenamed('item', 'a.b')
      .drop('region', amount)
      .as('s')
      .select('s.*'),
  windows: ({ sales }) =>
    sales.select(
      'id',
      F.sum('amount').over(byId.rowsBetween(-1, Window.unboundedFollowing)).as('s'),
      F.count('*').over(byId.rangeBetween(-1, 0)).as('c'),
      F.rank().over(byId).as('r'),
    ),
  rollup: ({ sales }) => sales.rollup('region', 'item').agg(F.countDistinct('amount'), 'max(id) AS top'),
  pivot: ({ sales }) => sales.groupBy('region').pivot('item').sum('amount'),
  unpivot: ({ sales }) => sales.unpivot(['region'], ['id', 'amount'], 'k', 'v'),
  'join by name': ({ sales, regions }) => sales.join(F.broadcast(regions), 'region', 'left'),
  'join by condition': ({ sales, regions }) =>
    sales.join(regions, sales.col('region').equalTo(regions.col('region')), 'full').select(regions.col('*'), 'id'),
  sets: ({ sales, regions }) =>
    sales.select('region').exceptAll(regions.select('region')).unionByName(regions, true).distinct().toDF('a', 'b'),
  'order and limit': ({ sales }) =>
    sales.repartition(2, 'item').coalesce(1).orderBy(F.desc_nulls_first('amount')).offset(1).limit(2),
  'missing values': ({ sales }) =>
    sales.na
      .fill(0)
      .na.replace('tea', null)
      .na.replace(10, 11)
      .na.drop()
      .union(sales.na.fill({ amount: 1, item: 'x' })),
  describe: ({ sales }) => sales.describe('id'),
  'session.sql': ({ session }) =>
    session.sql('SELECT * FROM sales WHERE id IN (:ids)', { params: { ids: [1, 4] } }).filter('amount > 0'),
  'a long chain': ({ session }) =>
    Array.from({ length: 120 }).reduce((frame) => frame.select(id.plus(1).as('id')), session.range(0, 6, 2, 1)),
  'uploaded rows': ({ session }) =>
    session.createDataFrame(
      [
        ['1.25', '2030-01-02', new Date(5), "INTERVAL '2' DAY", [{ x: 1 }], { k: null }, Buffer.from('a'), 1],
        new Array(8).fill(null),
      ],
      'a DECIMAL(30,2), b DATE, c TIMESTAMP, d INTERVAL DAY, e ARRAY<STRUCT<x: INT>>, f MAP<STRING, INT>, g BINARY, `a b` TINYINT',
    ),
  'no rows': ({ session }) => session.createDataFrame([], 'a INT'),
};

test.concurrent.for(Object.entries(FRAMES))('a DataFrame gives the local answer: %s', async ([, build], context) => {
  const answers = [{ remote: urlOf() }, {}].map(async (options) => {
    const shop = await openShop({ ...options, onEnd: context.onTestFinished });
    const frame = build(shop);
    return [(await frame.schema()).map(({ name, type }) => [name, type]), await sortedArraysIn(frame)];
  });
  const [remote, local] = await Promise.all(answers);
  expect(remote).toEqual(local);
});

test.each(Object.entries(SHAPING_CASES))('Spark gives the stated answer: %s', async (_, [compute, expected]) => {
  expect(await compute(await openShop({ remote: urlOf() }))).toEqual(expected);
});

test('random frames give the same rows each time, and splits are disjoint', async () => {
  const rows = (await openRemote()).range(50);
  const noisy = rows.select(F.rand());
  expect(await arraysIn(noisy)).toEqual(await arraysIn(noisy));
  const [first, second] = rows.randomSplit([1, 1]);
  expect(await sortedArraysIn(first.union(second))).toEqual(await sortedArraysIn(rows));
});

test('a DataFrame keeps its meaning when a view is replaced or dropped', async () => {
  const session = await openRemote('CREATE TEMP VIEW v AS SELECT 1 AS n');
  const doubled = session.table('v').selectExpr('v.n * 2 AS n');
  doubled.createOrReplaceTempView('v');
  const later = session.sql('SELECT n + 1 FROM v');
  await session.query('DROP VIEW v');
  expect([await arraysIn(doubled), await arraysIn(later)]).toEqual([[[2]], [[3]]]);
});

test('the error of a step without a promise reaches the next action', async () => {
  const session = await openRemote();
  session.range(1).select('absent').createTempView('v');
  await expect(session.query('SELECT 1')).rejects.toMatchObject(failure('UNRESOLVED_COLUMN'));
  expect(await session.catalog.dropTempView('v')).toBe(false);
});

test('writes reach files and tables, and later reads see them', async () => {
  const [session, path, table] = [await openRemote(), join(temporaryFolder(), 'out'), freshName()];
  const rows = session.range(0, 2, 1, 1).selectExpr('id', "'a' AS part");
  await rows.write.partitionBy('part').parquet(path);
  await expect(rows.write.parquet(path)).rejects.toMatchObject(failure('PATH_ALREADY_EXISTS'));
  const read = session.read.parquet(path);
  await read.write.saveAsTable(table);
  await rows.write.mode('append').partitionBy('part').parquet(path);
  await read.write.insertInto(table);
  expect(await session.table(table).count()).toBe(6);
  const first = await session.table(table).first();
  await session.createDataFrame([Object.fromEntries(Object.entries(first).reverse())]).write.insertInto(table, true);
  expect(await session.table(table).collect()).toEqual([first]);
});
