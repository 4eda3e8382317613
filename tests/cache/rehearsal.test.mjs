import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { expect, test } from 'vitest';
import { arraysOf, openSession } from '../support/sessions.mjs';

async function rulesFiredBy(session, sql) {
  const rules = new Set();
  const note = ({ rule }) => rules.add(rule);
  subscribe('hearth:optimizer', note);
  await session.query(sql).finally(() => unsubscribe('hearth:optimizer', note));
  return rules;
}

test('only the first large fill of a process rehearses a query, which leaves no trace', async () => {
  const session = await openSession();
  const cache = (name, rowCount) => rulesFiredBy(session, `CACHE TABLE ${name} AS SELECT * FROM range(${rowCount})`);
  expect(await cache('small', 1000)).not.toContain('orderJoins');
  expect(await cache('large', 1_000_000)).toContain('orderJoins');
  expect(await cache('larger', 1_000_001)).not.toContain('orderJoins');
  expect(await arraysOf(session, 'SHOW CACHE')).toHaveLength(3);
  expect(session.memoryUsage().executionBytes).toBe(0);
});
