// What TypeScript programs rely on: the API's types, lists in the sql tag, and Arrow tables for charts.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sql } from '../../dist/index.js';
import { openSession } from '../support/sessions.mjs';

test('the type checker accepts and refuses what typed-program.ts says', () => {
  const tsc = join(import.meta.dirname, '../../node_modules/.bin/tsc');
  const { status, stdout } = spawnSync(tsc, ['--project', join(import.meta.dirname, 'types')], { encoding: 'utf8' });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});

test('sql.join makes lists of values and of templates', async () => {
  const session = await openSession();
  const rows = sql.join(
    [
      [1, "it's"],
      [2, '?'],
      [3, null],
    ].map((row) => sql`(${sql.join(row)})`),
  );
  const conditions = sql.join([sql`id > ${1}`, sql`name IS NOT NULL`], sql` AND `);
  expect((await session.query(sql`FROM VALUES ${rows} AS t(id, name) SELECT * WHERE ${conditions}`)).arrays()).toEqual([
    [2, '?'],
  ]);
  expect(sql`${sql.join(new Array(200_000).fill(1))}`.values).toHaveLength(200_000);
  expect(() => sql.join([])).toThrow('at least one item');
  expect(() => sql.join([1, 2], ' OR ')).toThrow('separator with the sql tag');
});

test('toArrow takes the options of rows(), and changes only what they name', async () => {
  const session = await openSession();
  const frame =
    session.sql(`SELECT price, 7L AS n, DATE '2025-03-14' AS day, named_struct('all', array(price), 'by', map('a', price)) AS s
    FROM VALUES (1.25), (NULL) AS t(price)`);
  const result = await frame.run();
  const typesOf = (table) => table.schema.fields.slice(0, 3).map(({ type }) => String(type));
  expect(typesOf(result.toArrow())).toEqual(['Decimal[3e+2]', 'Int64', 'Date32<DAY>']);
  expect(typesOf(result.toArrow({ decimals: 'string', dates: 'date' }))).toEqual(['Utf8', 'Int64', 'Date32<DAY>']);
  const options = { decimals: 'number', bigint: false, dates: 'string' };
  const table = await frame.toArrow(options);
  expect(typesOf(table)).toEqual(['Float64', 'Float64', 'Utf8']);
  expect(table.get(0).price).toBe(1.25);
  expect(JSON.parse(JSON.stringify(table.toArray()))).toEqual(result.rows(options));
  await expect(session.sql('SELECT 9007199254740993').toArrow({ bigint: false })).rejects.toThrow('too large');
  expect(() => result.toArrow({ decimal: 'number' })).toThrow('Did you mean `decimals`?');
});
