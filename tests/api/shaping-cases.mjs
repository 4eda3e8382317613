// Statistics and reshaping of the shop's tables. Each case gives a value, and states it. The service tests ask Spark too.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { functions as F } from '../../dist/index.js';
import { temporaryFolder } from '../support/sessions.mjs';
import { arraysIn, sortedArraysIn } from './frames.mjs';

function csvFiles(...texts) {
  const folder = temporaryFolder();
  return texts.map((text, i) => {
    const path = join(folder, `${i}.csv`);
    writeFileSync(path, text);
    return path;
  });
}

export const SHAPING_CASES = {
  summary: [
    ({ sales }) => arraysIn(sales.select('item', F.col('amount').cast('DECIMAL(5,2)')).summary('count', '50%', 'max')),
    [
      ['count', '5', '4'],
      ['50%', null, '20.0'],
      ['max', 'tea', '50.00'],
    ],
  ],
  'stat.cov': [({ sales }) => sales.stat.cov('id', 'amount'), expect.closeTo(15, 9)],
  'stat.corr': [({ sales }) => sales.stat.corr('id', 'amount'), expect.closeTo(0.4932, 4)],
  'stat.approxQuantile': [
    ({ sales }) => sales.stat.approxQuantile(['id', 'amount'], [0, 0.5], 0),
    [
      [1, 3],
      [10, 20],
    ],
  ],
  'stat.crosstab': [
    ({ sales }) => sortedArraysIn(sales.stat.crosstab('region', 'item')),
    [
      ['north', 1, 1],
      ['south', 0, 2],
      ['west', 1, 0],
    ],
  ],
  'stat.freqItems': [
    ({ sales }) => arraysIn(sales.stat.freqItems(['item'], 0.6).selectExpr("array_contains(item_freqItems, 'tea')")),
    [[true]],
  ],
  sampleBy: [({ sales }) => sortedArraysIn(sales.sampleBy('item', { jam: 1, tea: 0 }, 1).select('id')), [[2], [5]]],
  tail: [({ sales }) => sales.select('id').orderBy('id').tail(2), [{ id: 4 }, { id: 5 }]],
  replace: [({ regions }) => sortedArraysIn(regions.replace('Bo', 'Al').select('manager')), [['Ada'], ['Al'], ['Cy']]],
  dtypes: [
    ({ sales }) => sales.select('id', 'item').dtypes(),
    [
      ['id', 'int'],
      ['item', 'string'],
    ],
  ],
  colRegex: [({ sales }) => sales.select(sales.colRegex('`i.*`')).columns(), ['id', 'item']],
  sortWithinPartitions: [
    ({ regions }) => arraysIn(regions.coalesce(1).sortWithinPartitions('region').select('manager')),
    [['Cy'], ['Ada'], ['Bo']],
  ],
  'withField and dropFields': [
    ({ session }) => {
      const frame = session.sql("SELECT * FROM VALUES (named_struct('a', 1, 'b', named_struct('c', 2))), (NULL) t(s)");
      return arraysIn(frame.select(F.col('s').withField('b.d', 3).dropFields('a', 'b.c')));
    },
    [[{ b: { d: 3 } }], [null]],
  ],
  toJSON: [({ sales }) => arraysIn(sales.filter('id = 4').select('id', 'amount').toJSON()), [['{"id":4}']]],
  to: [({ sales }) => sales.filter('id = 1').to('amount BIGINT, id STRING').collect(), [{ amount: 10, id: '1' }]],
  transpose: [
    ({ regions }) => regions.transpose().collect(),
    [{ key: 'manager', east: 'Cy', north: 'Ada', south: 'Bo' }],
  ],
  product: [
    ({ sales }) => sortedArraysIn(sales.groupBy('item').agg(F.product('amount'))),
    [
      ['jam', 1000],
      ['tea', 300],
    ],
  ],
  'a product of many rows': [({ session }) => arraysIn(session.range(100001).agg(F.product(F.lit(-1)))), [[-1]]],
  'the names of mean and getField': [
    ({ session }) =>
      session.sql("SELECT 1 AS x, map('k', 1) AS m").groupBy(F.col('m').getField('k')).agg(F.mean('x')).columns(),
    ['m[k]', 'avg(x)'],
  ],
  'the options of show': [
    async ({ session }) => {
      const frame = session.sql("SELECT repeat('x', 30) AS a");
      const texts = [await frame.showString({ truncate: false }), await frame.showString(1, { truncate: 10 })];
      return texts.map((text) => /x+/.exec(text)[0].length);
    },
    [30, 7],
  ],
  'catalog lists': [
    async ({ session: { catalog } }) => {
      const lists = [
        await catalog.listDatabases('def*'),
        await catalog.listTables(undefined, 'sales|regions'),
        await catalog.listColumns('regions'),
        await catalog.listFunctions(undefined, 'initc*'),
      ];
      return lists.map((list) => list.map(({ name }) => name).sort());
    },
    [['default'], ['regions', 'sales'], ['manager', 'region'], ['initcap']],
  ],
  conf: [
    async ({ session: { conf } }) => {
      await conf.set('shop.limit', 5);
      const whileSet = [await conf.get('shop.limit'), (await conf.getAll())['shop.limit']];
      await conf.unset('shop.limit');
      return [...whileSet, await conf.get('shop.limit', 'none')];
    },
    ['5', '5', 'none'],
  ],
  'several paths have one schema': [
    ({ session }) =>
      sortedArraysIn(session.read.csv(csvFiles('a,b\n1,2\n', 'a,b\n3,x\n'), { header: true, inferSchema: true })),
    [
      [1, '2'],
      [3, 'x'],
    ],
  ],
  'a repeated path counts twice, also in a cache': [
    async ({ session }) => {
      const [one, two] = csvFiles('1\n', '2\n');
      await session.read.csv([one, two]).cache().count();
      return sortedArraysIn(session.read.csv([one, two, one]).cache());
    },
    [['1'], ['1'], ['2']],
  ],
  text: [({ session }) => arraysIn(session.read.text(csvFiles('a,b\r\n\nc'))), [['a,b'], [''], ['c']]],
};
