// The answer with the cache must be the answer without it. PAIRS=25000 makes the long run of each test.
import { expect, test } from 'vitest';
import { seeded } from '../support/random.mjs';
import { openSession } from '../support/sessions.mjs';
import { drawPair, tableStatements } from './pairs.mjs';
import { Scene } from './rollup-pairs.mjs';

const PAIRS = Number(process.env.PAIRS ?? 1000);
const SEED = Number(process.env.SEED ?? 1);
const PAIRS_PER_DATA = 50;
const QUERIES_PER_ROLLUP = 5;

const answerOf = (result) => ({ columns: result.columns, rows: result.format('hive').split('\n').sort() });

test(`${PAIRS} pairs of cached plan and query`, { timeout: 0 }, async () => {
  const random = seeded(SEED);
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

async function outcomeOf(session, query, reuses) {
  await session.query(`SET hearth.cache.reuse = ${reuses}`);
  return session.query(query).then(
    (result) => ({ answer: answerOf(result), isHit: result.metrics.cacheRows > 0 }),
    ({ condition }) => ({ answer: condition, isHit: false }),
  );
}

test(`${PAIRS} pairs of rollup and report, with changes between them`, { timeout: 0 }, async () => {
  const random = seeded(SEED);
  const session = await openSession();
  let scene;
  let rollup;
  let hits = 0;
  let errors = 0;
  for (let pair = 0; pair < PAIRS; pair++) {
    if (pair % PAIRS_PER_DATA === 0) {
      scene = new Scene(random);
      for (const sql of scene.setup()) await session.query(sql);
    }
    if (pair % QUERIES_PER_ROLLUP === 0) {
      rollup = scene.drawRollup();
      await session.query('DROP VIEW IF EXISTS cached');
      await session.query(`SET TIME ZONE '${random.chance(0.04) ? 'Asia/Tokyo' : scene.zone}'`);
      // Lazily, since the rollup may fail on rows that a report does not read.
      await session.query(`CACHE LAZY TABLE cached AS ${rollup.cached}`);
      await session.query(`SET TIME ZONE '${scene.zone}'`);
    }
    if (random.chance(0.2)) await session.query(scene.change());
    const query = rollup.drawQuery();
    const expected = await outcomeOf(session, query, false);
    const actual = await outcomeOf(session, query, true);
    if (typeof expected.answer === 'string') {
      expect(expected.answer, query).toBe('DIVIDE_BY_ZERO');
      errors++;
      // Whether a join's condition sees the rows that WHERE drops is up to the optimizer, so its error may go away.
      if (/ON .*DIV.* WHERE/.test(query) && typeof actual.answer !== 'string') continue;
    }
    expect(actual.answer, `pair ${pair} in ${scene.zone}\n${rollup.cached}\n${query}\n`).toEqual(expected.answer);
    hits += Number(actual.isHit);
  }
  console.log(`${hits} of ${PAIRS} reports read cached rows, and ${errors} failed as they do without a cache`);
  expect(hits * 4).toBeGreaterThanOrEqual(PAIRS);
});
