import { Kysely, sql } from 'kysely';
import { expect, test } from 'vitest';
import { HearthDialect } from '../../dist/kysely.js';
import { openSession } from '../support/sessions.mjs';

async function openShop(options) {
  const session = await openSession();
  const db = new Kysely({ dialect: new HearthDialect({ session, ...options }) });
  await db.schema
    .createTable('sales')
    .addColumn('id', 'integer', (column) => column.notNull())
    .addColumn('city', 'text', (column) => column.defaultTo('Oslo'))
    .addColumn('amount', 'decimal(8, 2)')
    .addColumn('at', 'timestamptz')
    .execute();
  const rows = [
    { id: 1, amount: 1.25, at: new Date('2025-03-14T08:30:00Z') },
    { id: 2, city: 'Lima', amount: 2 },
    { id: 3, city: 'Lima', amount: 4 },
  ];
  const inserted = await db.insertInto('sales').values(rows).executeTakeFirst();
  expect(inserted.numInsertedOrUpdatedRows).toBe(3n);
  return { session, db };
}

test('queries join, group, page and read the cache', async () => {
  const { session, db } = await openShop({ decimals: 'number' });
  await session.query('CACHE TABLE sales');
  const query = db
    .with('large', (q) => q.selectFrom('sales').select('id').where('id', 'in', [1, 2, 3]))
    .selectFrom('sales as s')
    .innerJoin('large', 'large.id', 's.id')
    .select(({ fn }) => ['s.city', fn.sum('amount').as('total'), fn.countAll().as('n')])
    .groupBy('s.city')
    .orderBy('total', 'desc')
    .limit(5)
    .offset(1);
  expect(await query.execute()).toEqual([{ city: 'Oslo', total: 1.25, n: 1 }]);
  expect((await query.explain())[0].plan).toContain('InMemoryTableScan');
});

test('writes count their rows', async () => {
  const { db } = await openShop();
  const updated = await db.updateTable('sales').set({ amount: 9 }).where('city', '=', 'Lima').executeTakeFirst();
  expect(updated.numUpdatedRows).toBe(2n);
  expect((await db.deleteFrom('sales').where('id', '=', 2).executeTakeFirst()).numDeletedRows).toBe(1n);
  const merged = await db
    .mergeInto('sales')
    .using('sales as old', 'old.id', 'sales.id')
    .whenMatchedAnd('old.id', '=', 1)
    .thenUpdateSet({ city: 'Rome' })
    .executeTakeFirst();
  expect(merged.numChangedRows).toBe(1n);
  expect(await db.selectFrom('sales').select(['city', 'amount']).orderBy('id').execute()).toEqual([
    { city: 'Rome', amount: '1.25' },
    { city: 'Lima', amount: '9.00' },
  ]);
});

test('a stream gives the rows that execute() gives', async () => {
  const { db } = await openShop({ dates: 'date' });
  const query = db.selectFrom('sales').selectAll().select(sql`map('k', array(id))`.as('nested')).orderBy('id');
  const streamed = [];
  for await (const row of query.stream()) streamed.push(row);
  expect(streamed).toEqual(await query.execute());
  expect(streamed[0].at).toEqual(new Date('2025-03-14T08:30:00Z'));
});

test('names and literals stay text', async () => {
  const { db } = await openShop();
  for (const text of ["it's", "\\' OR true --", 'a`b"c', '$1 ? :x', '\\'])
    expect(await db.selectNoFrom([sql.lit(text).as(text), sql.val(text).as('value')]).execute()).toEqual([
      { [text]: text, value: text },
    ]);
});

test('introspection lists databases, tables, views and columns', async () => {
  const { session, db } = await openShop();
  await session.query('CREATE DATABASE eu');
  await session.query('CREATE VIEW eu.cities AS SELECT city FROM sales');
  await session.query('CREATE TEMP VIEW one AS SELECT 1 AS n');
  expect(await db.introspection.getSchemas()).toEqual([{ name: 'default' }, { name: 'eu' }]);
  expect(await db.introspection.getTables()).toMatchObject([
    {
      schema: 'default',
      name: 'sales',
      isView: false,
      columns: [
        { name: 'id', dataType: 'int', isNullable: false, hasDefaultValue: false },
        { name: 'city', dataType: 'string', isNullable: true, hasDefaultValue: true },
        { name: 'amount', dataType: 'decimal(8,2)' },
        { name: 'at', dataType: 'timestamp' },
      ],
    },
    { schema: 'eu', name: 'cities', isView: true, columns: [{ name: 'city' }] },
    { schema: undefined, name: 'one', isView: true, columns: [{ name: 'n' }] },
  ]);
});

test('a transaction is refused before it writes, and destroy() leaves the session open', async () => {
  const { session, db } = await openShop();
  await expect(db.transaction().execute((trx) => trx.deleteFrom('sales').execute())).rejects.toThrow(
    'UNSUPPORTED_FEATURE',
  );
  await db.destroy();
  expect(await session.table('sales').count()).toBe(3);
  expect(() => new HearthDialect({})).toThrow('takes { session }');
});
