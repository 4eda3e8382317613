// QUERIES=100000 makes the long run, and SEED says where it starts. ROWS=60000 makes joins shuffle their inputs.
import { expect, onTestFinished, test } from 'vitest';
import { temporaryFolder } from '../support/sessions.mjs';
import { Comparison, QUERIES_PER_SEED } from './compare.mjs';

const QUERIES = Number(process.env.QUERIES ?? 200);
const FIRST_SEED = Number(process.env.SEED ?? 1);
const LARGE_ROWS = Number(process.env.ROWS) || undefined;

test(`${QUERIES} random queries have one answer in every configuration and in DuckDB`, { timeout: 0 }, async () => {
  const comparison = await Comparison.open(temporaryFolder());
  onTestFinished(() => comparison.close());
  for (let i = 0; i < QUERIES / QUERIES_PER_SEED; i++) await comparison.runSeed(FIRST_SEED + i, LARGE_ROWS);
  const { counts, faults } = comparison;
  console.log(counts);
  expect(faults).toEqual([]);
  expect(counts.withRows).toBeGreaterThan(counts.queries / 2);
  expect(counts.againstDuckDb).toBeGreaterThan(counts.queries / 3);
});
