// Generated code and the exact tier give the same values and the same errors. CALLS=100000 makes the long run.
import { expect, test } from 'vitest';
import { FUNCTIONS } from '../../src/functions/registry.ts';
import { seeded } from '../support/random.mjs';
import { openSession } from '../support/sessions.mjs';
import { drawCall, examplesOf } from './calls.mjs';

const CALLS = Number(process.env.CALLS ?? 500);

const outcomeOf = (session, sql) =>
  session
    .query(sql)
    .then((result) => result.format('hive'))
    .catch((error) => (error.condition === 'INTERNAL_ERROR' ? error.message : `[${error.condition}]`));

test(`${CALLS} calls of functions on odd arguments`, { timeout: 0 }, async () => {
  const random = seeded(Number(process.env.SEED ?? 1));
  const open = (kernels) =>
    openSession({ settings: { 'hearth.execution.kernels': kernels, 'spark.sql.session.timeZone': 'Europe/London' } });
  const [generated, exact, examples] = [await open('always'), await open('never'), examplesOf(FUNCTIONS)];
  const faults = [];
  for (let i = 0; i < CALLS; i++) {
    const sql = drawCall(random, random.pick(examples), 1 + random.below(4));
    const outcomes = [await outcomeOf(generated, sql), await outcomeOf(exact, sql)];
    if (outcomes[0] !== outcomes[1] || /^\[(INTERNAL_ERROR|undefined)/.test(outcomes[0]))
      faults.push({ sql, outcomes });
  }
  expect(faults).toEqual([]);
});
