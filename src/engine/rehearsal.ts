// V8 compiles each function when it is first called, which adds tens of milliseconds to the first queries of a process.
// While workers fill a large cache the calling thread has nothing to do, so it plans and runs one small query then.

import { setImmediate } from 'node:timers/promises';
import { sourcesOf } from '../cache/sources.js';
import { Settings } from '../core/settings.js';
import type { Plan } from '../logical/plan.js';
import { estimateOf } from '../optimizer/estimates.js';
import { parseQuery } from '../parser/parse.js';
import { Execution } from '../runtime/scheduler/execution.js';
import type { Engine } from './engine.js';
import { newSessionState } from './session-state.js';
import { StatementContext } from './statement-context.js';

/** Reading this many takes longer than the rehearsal. */
const MIN_READ_ROWS = 1_000_000;

/** It has the usual clauses and types, and reads no table. */
const SAMPLE = `
  WITH visits AS (
    SELECT int(id) AS id, int(id % 50) AS place, concat('kind ', id % 7) AS kind, CAST(id AS DECIMAL(12, 2)) AS fee,
      date_add(DATE '2020-01-01', int(id % 90)) AS day
    FROM range(3000))
  SELECT a.kind, b.day, sum(a.fee * (1 + b.fee)) AS total, avg(a.fee), count(CASE WHEN c.id > 9 THEN 1 END)
  FROM visits a JOIN visits b ON a.id = b.id, visits c
  WHERE c.id = a.place AND a.day BETWEEN DATE '2020-01-05' AND DATE '2020-02-01' + INTERVAL 3 DAYS
    AND c.kind IN ('kind 1', 'kind 2') AND b.kind LIKE 'k%'
    AND a.fee >= (SELECT min(fee) FROM visits d WHERE d.place = a.place)
  GROUP BY a.kind, b.day ORDER BY total DESC, 1 LIMIT 10`;

const SAMPLE_SETTINGS = new Map([
  ['spark.sql.session.timeZone', 'UTC'],
  ['hearth.execution.inlineRows', '1000000000'],
]);

/** No session sees it. */
async function runSample(engine: Engine): Promise<void> {
  const settings = new Settings(SAMPLE_SETTINGS);
  const execution = new Execution(engine.runtime, settings);
  const context = new StatementContext(engine, newSessionState(settings), execution);
  try {
    await context.collect(await context.analyze(parseQuery(SAMPLE)));
  } finally {
    await execution.end();
  }
}

let hasRehearsed = false;

/** Waits for the fill of `plan`. The first large one in a process has the rehearsal beside it. */
export async function rehearsingBeside(fill: Promise<void>, plan: Plan, engine: Engine): Promise<void> {
  const isLarge = (source: Plan) => estimateOf(source).rowCount >= MIN_READ_ROWS;
  if (hasRehearsed || ![...sourcesOf(plan).values()].some(isLarge)) return fill;
  hasRehearsed = true;
  // The workers get their tasks first. Queries can do without the rehearsal, so its failure is none of theirs.
  await Promise.allSettled([fill, setImmediate().then(() => runSample(engine))]);
  return fill;
}
