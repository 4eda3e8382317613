// A plan that is written as SQL must analyze back to the same answers.
import { expect, test } from 'vitest';
import { analyze } from '../../src/analyzer/analyze.ts';
import { Settings } from '../../src/core/settings.ts';
import { planSql } from '../../src/optimizer/cache/to-sql.ts';
import { normalize } from '../../src/optimizer/optimize.ts';
import { parseQuery, parseStatement } from '../../src/parser/parse.ts';
import { seeded } from '../support/random.mjs';
import { openSession } from '../support/sessions.mjs';
import { drawPair, tableStatements } from './pairs.mjs';

const OTHER_SHAPES = [
  'SELECT k FROM a WHERE x IN (SELECT y FROM b WHERE b.k <> a.k) OR NOT EXISTS (SELECT 1 FROM c WHERE z = x)',
  'SELECT k, (SELECT max(y) FROM b WHERE b.k = a.k) AS top FROM a',
  'SELECT k FROM a UNION SELECT y FROM b',
  'SELECT * FROM (SELECT k, x FROM a ORDER BY k DESC, x LIMIT 5 OFFSET 1) WHERE x > 0',
  "SELECT id AS `select`, named_struct('a b', id).`a b` + 1 AS `it's`, TIMESTAMP '2024-01-01 10:00:00' AS t, 'a\\\\''b' AS s FROM range(1, 9, 3)",
  'SELECT k FROM a LEFT ANTI JOIN b USING (k)',
];

test('plans round-trip through SQL', async () => {
  const random = seeded(7);
  const statements = tableStatements(random);
  const session = await openSession({}, ...statements);
  const views = new Map(statements.map(parseStatement).map(({ name, body }) => [name.parts[0], body.query]));
  const names = ({ name }) => ({
    kind: 'view',
    query: views.get(name[0]),
    qualifier: name,
    origin: name[0],
    names,
    parameters: new Map(),
  });
  const inputs = {
    names,
    parameters: new Map(),
    startTime: 0n,
    settings: new Settings().with('spark.sql.session.timeZone', 'UTC'),
  };
  const answer = async (sql) => {
    const result = await session.query(sql);
    return {
      types: result.columns.map(({ name, type }) => [name, type]),
      rows: result.format('hive').split('\n').sort(),
    };
  };
  for (const sql of [...OTHER_SHAPES, ...random.times(150, () => Object.values(drawPair(random))).flat()]) {
    const printed = planSql(normalize(analyze(parseQuery(sql), inputs)), () => undefined);
    expect(await answer(printed), `${sql}\n${printed}`).toEqual(await answer(sql));
  }
});
