// The answer with the cache must be the answer without it. PAIRS=50000 makes the long run.
import { expect, test } from 'vitest';
import { seeded } from '../support/random.mjs';
import { openSession } from '../support/sessions.mjs';
import { drawPair, tableStatements } from './pairs.mjs';

const PAIRS = Number(process.env.PAIRS ?? 1500);
const PAIRS_PER_DATA = 50;

const answerOf = (result) => ({ columns: result.columns, rows: result.format('hive').split('\n').sort() });

test(`${PAIRS} pairs of cached plan and query`, { timeout: 0 }, async () => {
  const random = seeded(Number(process.env.SEED ?? 1));
  const session = await openSession();
  let hits = 0;
  for (let pair = 0; pair < PAIRS; pair++) {
    if (pair % PAIRS_PER_DATA === 0) for (const sql of tableStatements(random)) await session.query(sql);
    const { cached, query } = drawPair(random);
    const expected = answerOf(await session.query(query));
    await session.query(`CACHE TABLE cached AS ${cached}`);
    const result = await session.query(query);
    expect(answerOf(result), `pair ${pair}\n${cached}\n${query}\n`).toEqual(expected);
    hits += Number(result.metrics.cacheRows > 0);
    await session.query('DROP VIEW cached');
  }
  console.log(`${hits} of ${PAIRS} pairs read cached rows`);
  expect(hits * 3).toBeGreaterThanOrEqual(PAIRS);
});
