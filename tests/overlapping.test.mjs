// Queries that compete for threads and memory.
import { expect, test } from 'vitest';
import { arraysOf, openSession } from './support/sessions.mjs';

const JOIN = `SELECT a.id, b.name FROM range(900000) a
  JOIN (SELECT id * 2 AS id, concat('n', id) AS name FROM range(250000)) b USING (id)`;
const TOTAL = `SELECT count(*), max(name) FROM (${JOIN})`;

test('a quick query passes one that holds every thread', async () => {
  const session = await openSession({ threads: 1, settings: { 'hearth.execution.inlineRows': 0 } });
  const controller = new AbortController();
  const endless = session.query('SELECT count(*) FROM range(100000) a, range(1000000) b WHERE a.id * b.id < 0', {
    signal: controller.signal,
  });
  for (let n = 1; n < 200; n++) expect(await arraysOf(session, `SELECT count(*) FROM range(${n})`)).toEqual([[n]]);
  controller.abort();
  await expect(endless).rejects.toMatchObject({ condition: 'QUERY_CANCELLED' });
});

test('joins take turns in a small budget, beside a stalled stream and a cancelled join', async () => {
  const session = await openSession({ memory: '64MB' });
  const stalled = session.stream(JOIN);
  await stalled.next();
  const controller = new AbortController();
  const totals = Array.from({ length: 8 }, () => arraysOf(session, TOTAL));
  const cancelled = session.query(TOTAL, { signal: controller.signal }).catch(({ condition }) => condition);
  let peakBytes = 0;
  const sampler = setInterval(() => (peakBytes = Math.max(peakBytes, session.memoryUsage().executionBytes)), 1);
  await totals[0];
  controller.abort();
  expect(await Promise.all(totals)).toEqual(Array(8).fill([[250000, 'n99999']]));
  clearInterval(sampler);
  expect([await cancelled, peakBytes < 64 << 20]).toEqual(['QUERY_CANCELLED', true]);
  await stalled.return();
  expect(session.memoryUsage().executionBytes).toBe(0);
});
