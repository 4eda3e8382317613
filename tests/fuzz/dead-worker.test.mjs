import { expect, onTestFinished, test } from 'vitest';
import { arraysOf, openSession } from '../support/sessions.mjs';

const LONG = 'SELECT id % 1000 AS k, max(md5(string(id))) AS top FROM range(0, 100000000, 1, 2000) GROUP BY 1';
const SHORT = 'SELECT sum(id) FROM range(0, 100000, 1, 4)';

async function sessionWithWorkers() {
  const workers = [];
  const note = (worker) => workers.push(worker);
  process.on('worker', note);
  onTestFinished(() => process.off('worker', note));
  return { workers, session: await openSession({ threads: 1, settings: { 'hearth.execution.inlineRows': 0 } }, SHORT) };
}

test.each([LONG, `CREATE TABLE t USING parquet AS ${LONG}`])(
  'a worker that dies fails its statement, and is replaced: %s',
  async (sql) => {
    const { workers, session } = await sessionWithWorkers();
    const running = session.query(sql, { onProgress: () => workers[0].terminate() });
    await expect(running).rejects.toMatchObject({
      name: 'SqlError',
      message: expect.stringContaining('worker thread ended'),
    });
    expect(await arraysOf(session, SHORT)).toEqual([[4_999_950_000]]);
    await expect(session.query('SELECT * FROM t')).rejects.toMatchObject({ condition: 'TABLE_OR_VIEW_NOT_FOUND' });
    expect([workers.length, session.memoryUsage().executionBytes]).toEqual([2, 0]);
  },
);

test('a worker that dies while idle fails nothing', async () => {
  const { workers, session } = await sessionWithWorkers();
  await workers[0].terminate();
  expect(await arraysOf(session, SHORT)).toEqual([[4_999_950_000]]);
});
