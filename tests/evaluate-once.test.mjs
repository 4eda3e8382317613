// A nondeterministic operand that is written once is evaluated at most once for each row, whatever macro or rewrite
// it passes through. The operand here is a function that gives its argument back and notes the call.
import { expect, test } from 'vitest';
import { functions as F } from '../dist/index.js';
import { FUNCTIONS } from '../src/functions/registry.ts';
import { seeded } from './support/random.mjs';
import { arraysOf, openSession } from './support/sessions.mjs';

/** Registers `name`, and gives the list to which each call adds its argument. */
function watch(session, name, type) {
  const calls = [];
  const note = (value) => {
    calls.push(value);
    return value;
  };
  session.udf.register(name, note, { parameters: [type], returns: type, deterministic: false });
  return calls;
}

const LITERAL = /(?<![\w'.])(?:(?:DATE|TIMESTAMP) '[^']*'|'[^'\\]*'|\d+(?:\.\d+)?)(?![\w'.])/g;

test('every macro evaluates each argument of its examples at most once', async () => {
  const session = await openSession();
  const calls = watch(session, 'seen', 'INT');
  const macros = FUNCTIONS.filter(({ kind }) => kind === 'macro');
  let checkedCount = 0;
  for (const example of macros.flatMap(({ examples = {} }) => Object.keys(examples))) {
    for (const { 0: literal, index } of example.matchAll(LITERAL)) {
      const watched = `if(seen(1) = 1, ${literal}, NULL)`;
      const sql = `SELECT ${example.slice(0, index)}${watched}${example.slice(index + literal.length)}`;
      calls.length = 0;
      // Some arguments must be constants.
      if (!(await session.query(sql).catch(() => undefined))) continue;
      expect.soft(calls.length, sql).toBeLessThanOrEqual(1);
      checkedCount++;
    }
  }
  expect(checkedCount).toBeGreaterThan(60);
});

/** Each takes a BIGINT at `$`, and gives one. */
const EXPRESSIONS = [
  '$',
  'if($ BETWEEN 2 AND 7, 1L, 2L)',
  'if($ NOT BETWEEN (SELECT min(id) FROM u) AND 7, 1L, 2L)',
  'nullif($, 3)',
  'nullifzero($)',
  "if(string($) LIKE ANY ('1%', '2%', '3%'), 1L, 2L)",
  "if(string($) NOT ILIKE ALL ('1%', concat('2', '%')), 1L, 2L)",
  'CASE $ WHEN 1 THEN 5L WHEN 2 THEN 6L ELSE 7L END',
  'decode($, 1, 5L, 2, 6L, 7L)',
  'squared($)',
  'summed($)',
  'transform(array(1, 2), x -> x)[0] + nvl2($, 1L, 2L)',
  'if(NOT ($ IN (1, 2) OR false), 1L, 2L)',
];

/** Each evaluates `$` for the rows of `t`. */
const QUERIES = [
  'SELECT $ FROM t',
  'SELECT v + v, v FROM (SELECT $ AS v FROM t) WHERE v > 0 AND v < 9',
  'SELECT $ AS v, v + 1 FROM t',
  'SELECT id FROM t WHERE ($ > 1 AND id > 1) OR id < 0',
  'SELECT DISTINCT $ FROM t',
  'SELECT $ AS v, count(*) FROM t GROUP BY v HAVING v > 0 ORDER BY v',
  'SELECT id, $ AS v FROM t GROUP BY id HAVING v > 0',
  'SELECT id, $ AS v, v + 1 AS w FROM t GROUP BY id HAVING w > 1',
  'SELECT $ AS v, id % 2 AS k, count(*) FROM t GROUP BY CUBE (v, k)',
  'SELECT avg(v), count(DISTINCT v), count(DISTINCT -v) FROM (SELECT $ AS v FROM t)',
  'SELECT id FROM t ORDER BY $',
  'SELECT id FROM t ORDER BY $ LIMIT 3',
  'SELECT avg($) OVER (ORDER BY id) FROM t',
  'SELECT avg(id) OVER (PARTITION BY $) FROM t',
  'SELECT count(*) OVER (ORDER BY $ RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM t',
  'SELECT id FROM t WHERE $ IN (SELECT id FROM u)',
  'SELECT id FROM t WHERE $ NOT IN (SELECT id FROM u)',
  'SELECT $ NOT IN (SELECT id FROM u WHERE u.id <> t.id) FROM t',
  'SELECT * FROM (SELECT $ AS v FROM t) JOIN u ON v = u.id WHERE v > 1',
  'SELECT * FROM (SELECT $ AS v FROM t UNION ALL SELECT 1) WHERE v > 1',
  'SELECT * FROM (SELECT id, $ AS v FROM t) UNPIVOT (x FOR name IN (v AS a, v AS b))',
  'SELECT explode(array($, 1)) FROM t',
];

const ROW_COUNT = 10;
const SETUP = [
  `CREATE TEMPORARY VIEW t AS SELECT * FROM range(${ROW_COUNT})`,
  'CREATE TEMPORARY VIEW u AS SELECT * FROM range(1, 5)',
  'CREATE TEMPORARY FUNCTION squared(x BIGINT) RETURN x * x',
  'CREATE TEMPORARY FUNCTION summed(x BIGINT) RETURN aggregate(array(1, 2), 0L, (total, item) -> total + x)',
];

test.each([true, false])('no rewrite evaluates an operand twice, with the optimizer on: %s', async (isEnabled) => {
  const session = await openSession({ settings: { 'hearth.optimizer.enabled': isEnabled } }, ...SETUP);
  const calls = watch(session, 'seen', 'BIGINT');
  const random = seeded(7);
  const fill = (template, operand) => template.replace('$', () => operand);
  const sortedRows = async (sql) => (await arraysOf(session, sql)).map(String).sort();
  for (const query of QUERIES) {
    const nested = random.times(4, () => fill(random.pick(EXPRESSIONS), random.pick(EXPRESSIONS)));
    for (const expression of [...EXPRESSIONS, ...nested]) {
      const template = fill(query, expression);
      const sql = fill(template, 'seen(id)');
      calls.length = 0;
      const rows = await sortedRows(sql);
      expect.soft(calls.length, sql).toBeGreaterThan(0);
      expect.soft(calls.length, sql).toBe(new Set(calls).size);
      expect.soft(rows, sql).toEqual(await sortedRows(fill(template, '(id + 0)')));
    }
  }
});

test("a DataFrame's between() and pivot() evaluate their column once", async () => {
  const session = await openSession();
  const calls = watch(session, 'seen', 'BIGINT');
  const rows = session.range(ROW_COUNT);
  expect(await rows.where(F.expr('seen(id)').between(2, 5).and(F.col('id').gt(0))).count()).toBe(4);
  expect(calls).toHaveLength(ROW_COUNT);
  await rows.groupBy().pivot(F.expr('seen(id)'), [1, 2]).count().collect();
  expect(calls).toHaveLength(ROW_COUNT * 2);
});

test('a subquery that would compute unrepeatable rows twice is refused, and a seed makes them repeatable', async () => {
  const session = await openSession({}, ...SETUP);
  watch(session, 'seen', 'BIGINT');
  const over = (value) => `SELECT min((SELECT count(*) FROM u WHERE u.id > v)) FROM (SELECT ${value} AS v FROM t)`;
  await expect(session.query(over('seen(id)'))).rejects.toThrow(/cached first/);
  expect(await arraysOf(session, over('rand()'))).toEqual([[4]]);
});
