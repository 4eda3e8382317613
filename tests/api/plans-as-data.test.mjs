// A DataFrame's plan is plain data: a copy of it, such as a server would build from a message, means the same.
import { expect, test } from 'vitest';
import { DataFrame, functions as F } from '../../dist/index.js';
import { arraysIn, openShop, sortedArraysIn } from './frames.mjs';

/** The copy shares no object with the original, and has none twice. Its ids start from 0, as those of a client do. */
function rebuilt(frame, firstId = 0) {
  const copy = (value, key) => {
    if ((key === 'id' || key === 'frameId') && typeof value === 'number') return value - firstId;
    if (typeof value !== 'object' || value === null || value instanceof Map) return value;
    if (Array.isArray(value)) return value.map((item) => copy(item));
    return Object.fromEntries(Object.entries(value).map(([name, child]) => [name, copy(child, name)]));
  };
  return new DataFrame(frame.backend, copy(frame.query));
}

test('columns find their frames by id', async () => {
  const { sales, regions } = await openShop();
  const joined = sales
    .join(regions, sales.col('region').equalTo(regions.col('region')))
    .select(sales.col('*'), regions.col('manager'))
    .drop(sales.col('amount'))
    .filter(sales.col('id').gt(1));
  expect(await sortedArraysIn(rebuilt(joined, sales.query.id))).toEqual(await sortedArraysIn(joined));
});

test('a copy has the same seeds and the same cache entry', async () => {
  const { sales } = await openShop();
  const drawn = sales.select('id', F.rand(), F.expr('uuid()'));
  expect(await arraysIn(rebuilt(drawn))).toEqual(await arraysIn(drawn));

  const stamped = sales.select('id', F.current_timestamp()).cache();
  const rows = await arraysIn(stamped);
  const again = await rebuilt(stamped).run();
  expect(again.arrays()).toEqual(rows);
  expect(again.metrics.cacheRows).toBe(5);
});

test('two frames of one text keep the views that each was made with', async () => {
  const { session } = await openShop();
  const frames = [1, 2].map((count) => {
    session.range(count).createOrReplaceTempView('numbers');
    return session.sql('SELECT count(*) FROM numbers');
  });
  expect(await arraysIn(frames[0].union(frames[1]))).toEqual([[1], [2]]);
});

test('a pivot finds its values inside a view and inside another pivot', async () => {
  const { session, sales } = await openShop();
  const byItem = sales.groupBy('region').pivot('item').sum('amount');
  byItem.groupBy().pivot('region').max('tea').createTempView('teas');
  expect((await session.query('SELECT * FROM teas')).rows()).toEqual([{ north: 10, south: 30, west: null }]);
});

test('the hidden key of a cached join stays within reach', async () => {
  const { sales, regions } = await openShop();
  const joined = sales.alias('s').join(regions.alias('r'), 'region', 'left').cache();
  const west = joined.filter('id = 5');
  expect(await arraysIn(west.select('s.region', 'r.region'))).toEqual([['west', null]]);
  expect(await arraysIn(west.select(regions.col('region')))).toEqual([[null]]);
  expect(await arraysIn(west.select('r.*'))).toEqual([[null, null]]);
});

test('a query over its own common tables is checked when it is made', async () => {
  const { session } = await openShop();
  expect(() => session.sql('WITH one AS (SELECT 1 AS n) SELECT m FROM one')).toThrow('UNRESOLVED_COLUMN');
  expect(await session.sql('WITH sales AS (SELECT * FROM sales) SELECT * FROM sales').count()).toBe(5);
});
