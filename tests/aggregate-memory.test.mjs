// Aggregates that hold much must answer or fail by name, in a process with a small heap and budget.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { arraysOf, openSession } from './support/sessions.mjs';

const MAX_RESIDENT_BYTES = 2 ** 30;

function outcomeOf(sql) {
  const program = `import { Session } from 'hearth-sql';
    const session = await Session.open({ memory: '256MB', threads: 2 });
    const outcome = await session.query(process.argv[1]).then((result) => result.arrays()[0][0], (error) => error.condition);
    console.log(JSON.stringify({ outcome, residentBytes: process.resourceUsage().maxRSS * 1024 }));
    await session.close();`;
  const args = ['--max-old-space-size=512', '--input-type=module', '-e', program, sql];
  return JSON.parse(execFileSync(process.execPath, args, { cwd: join(import.meta.dirname, '..'), encoding: 'utf8' }));
}

test.each([
  ['SELECT collect_list(id) OVER () FROM range(10000)', 'UNABLE_TO_ACQUIRE_MEMORY'],
  ['SELECT listagg(string(id)) OVER (ORDER BY id) FROM range(20000)', 'UNABLE_TO_ACQUIRE_MEMORY'],
  ['SELECT collect_list(struct(id, string(id))) FROM range(8000000)', 'UNABLE_TO_ACQUIRE_MEMORY'],
  [
    'SELECT sum(size(l)) FROM (SELECT collect_list(struct(id, string(id))) AS l FROM range(8000000) GROUP BY id % 50)',
    8e6,
  ],
  ['SELECT max(n) FROM (SELECT approx_count_distinct(id) AS n FROM range(2000000) GROUP BY id % 500000)', 4],
  ['SELECT median(id % 1001) FROM range(20020000)', 500],
])('%s', (sql, expected) => {
  const { outcome, residentBytes } = outcomeOf(sql);
  expect(outcome).toBe(expected);
  expect(residentBytes).toBeLessThan(MAX_RESIDENT_BYTES);
});

test('states that shed rows as they grow give the exact answers', async () => {
  const sql = `SELECT min(id), approx_percentile(x, array(0.1, 0.5), 200), histogram_numeric(x, 4), max(text), min_by(text, x % 7), last(text)
    FROM (SELECT id, hash(id) % 5000 AS x, concat(repeat('a', 70), id DIV 3) AS text FROM range(400000))
    GROUP BY if(id % 2 = 0, 0, id % 20000) HAVING min(id) % 1000 < 2 ORDER BY 1`;
  const exact = await openSession({
    settings: { 'hearth.optimizer.enabled': false, 'hearth.execution.kernels': 'never' },
  });
  expect(await arraysOf(await openSession(), sql)).toEqual(await arraysOf(exact, sql));
});
