// Names and texts that mean something to JavaScript or to SQL stay data.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { arraysOf, openSession, temporaryFolder } from './support/sessions.mjs';

const TEXTS = ['__proto__', 'constructor', 'toString', 'it\'s "a`b"', 'one\ntwo\u2028three', `*/ $\{1} \\ $&`];
const quoted = (name) => `\`${name.replaceAll('`', '``')}\``;
const entriesIn = (rows) => rows.map((row) => Object.entries(row));

test.each(TEXTS)('%j as a column, field, key and value', async (text) => {
  const session = await openSession({
    settings: { 'hearth.execution.kernels': 'always', 'hearth.execution.inlineRows': 0 },
  });
  const name = quoted(text);
  const query = (sql) => session.query(sql, { params: { text } });
  await query(`CREATE TABLE t AS SELECT :text AS ${name}, named_struct(:text, 1) AS s, map(:text, 2) AS m`);
  await query('CACHE TABLE t');
  const grouped = await query(
    `SELECT ${name}, sum(s.${name} + m[:text]) AS n FROM t WHERE ${name} = :text GROUP BY ${name}`,
  );
  expect(entriesIn(grouped.rows())).toEqual([
    [
      [text, text],
      ['n', 3],
    ],
  ]);
  const [[struct, json]] = await arraysOf(session, 'SELECT s, to_json(m) FROM t');
  expect(entriesIn([struct, JSON.parse(json)])).toEqual([[[text, 1]], [[text, 2]]]);
  const parsed = await query(
    `SELECT from_json(to_json(s), schema_of_json(to_json(named_struct(:text, 1)))).${name} FROM t`,
  );
  expect(parsed.arrays()).toEqual([[1]]);
  expect(grouped.toArrow().schema.fields[0].name).toBe(text);
  const rows = [Object.fromEntries([[text, text]])];
  expect(entriesIn(await session.createDataFrame(rows).collect())).toEqual(entriesIn(rows));
});

test.each(TEXTS)('%j in files and as a partition value', async (text) => {
  const [session, folder] = [await openSession(), temporaryFolder()];
  const options = { params: { text } };
  for (const format of ['parquet', 'json', 'csv']) {
    const path = join(folder, format);
    await session.query(
      `COPY (SELECT :text AS ${quoted(text)}, :text AS k) TO '${path}' (format '${format}', partitionBy 'k')`,
      options,
    );
    expect(entriesIn((await session.query(`SELECT * FROM '${path}'`)).rows()), format).toEqual([
      [
        [text, text],
        ['k', text],
      ],
    ]);
  }
});

test.each(['__proto__', 'constructor'])('%s names views, tables, variables, parameters and settings', async (name) => {
  const session = await openSession();
  for (const sql of [
    `SELECT * FROM ${name}`,
    `SELECT ${name}(1)`,
    `SELECT :${name}`,
    `SELECT CAST(1 AS ${name})`,
    `SELECT extract(${name} FROM current_date())`,
    `CREATE TABLE f (n INT) USING ${name}`,
  ])
    await expect(session.query(sql, { params: {} }), sql).rejects.not.toHaveProperty('condition', 'INTERNAL_ERROR');
  await session.query(`CREATE TABLE ${name} TBLPROPERTIES ('${name}' = 'p') AS SELECT 1 AS n`);
  await session.query(`DECLARE ${name} = 2`);
  await session.query(`SET ${name} = 4`);
  const result = await session.query(`SELECT n + ${name} + :${name} FROM ${name}`, {
    params: Object.fromEntries([[name, 3]]),
  });
  expect(result.arrays()).toEqual([[6]]);
  expect(await arraysOf(session, `SET ${name}`)).toEqual([[name, '4']]);
  expect(await arraysOf(session, `SHOW TBLPROPERTIES ${name}`)).toContainEqual([name, 'p']);
});
