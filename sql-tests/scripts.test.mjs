// Runs every script in this folder under several configurations. The answers in them were given by Spark 4.1.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Session } from '../dist/index.js';
import { answerLines, parseScript } from './script.mjs';

// It takes the optimizer to keep code that can fail away from the rows that a query removes.
const CONFIGURATIONS = {
  plain: {},
  cached: { caches: true },
  'optional rules off': {
    except: 'removed-rows.test',
    settings: { 'hearth.optimizer.enabled': false, 'hearth.execution.kernels': 'never' },
  },
  'tiny batches': { settings: { 'hearth.execution.batchRows': 2, 'hearth.execution.kernels': 'always' } },
  workers: { threads: 3, settings: { 'hearth.execution.inlineRows': 0 } },
};

const CREATED_NAME = /^CREATE\s+(?:OR REPLACE\s+)?(?:TEMP\w*\s+)?(?:TABLE|VIEW)\s+(?:IF NOT EXISTS\s+)?([\w.]+)/i;
const schemaOf = ({ columns }) => `struct<${columns.map(({ name, type }) => `${name}:${type}`)}>`;

/** Only a query with distinct column names can be a view. */
async function throughCache(session, sql, direct) {
  const names = direct.columns.map(({ name }) => name.toLowerCase());
  if (!/^(SELECT|WITH|VALUES)\b/i.test(sql) || new Set(names).size < names.length) return direct;
  // Every table was cached when it was made, and the direct run has brought those caches up to date.
  expect.soft((await session.query(sql)).metrics.sourceRows, sql).toBe(0);
  await session.query(`CACHE TABLE cached_answer OPTIONS ('storageLevel' 'MEMORY_ONLY_SER') AS ${sql}`);
  const result = await session.query('SELECT * FROM cached_answer');
  // The plan shows that the cache was read even where there are no rows to count.
  const [[plan]] = (await session.query('EXPLAIN SELECT * FROM cached_answer')).arrays();
  expect.soft(plan, sql).toContain('InMemoryTableScan');
  expect.soft(result.metrics, sql).toMatchObject({ cacheRows: result.rowCount, sourceRows: 0 });
  await session.query('DROP VIEW cached_answer');
  return result;
}

async function check(session, testCase, caches) {
  const { directive, flags, sql, expected } = testCase;
  if (directive === 'error') {
    const outcome = await session.query(sql).then(
      () => 'no error',
      ({ condition }) => condition,
    );
    return expect.soft(outcome, sql).toBe(expected);
  }
  const result = await session.query(sql);
  if (directive === 'statement') {
    // The flag `uncached` marks a view that has rows on which it fails.
    const name = caches && !flags.includes('uncached') && CREATED_NAME.exec(sql)?.[1];
    return name && session.query(`CACHE TABLE ${name}`);
  }
  for (const answer of caches ? [result, await throughCache(session, sql, result)] : [result]) {
    expect.soft(answerLines(testCase, schemaOf(answer), answer.format('hive')), sql).toBe(expected);
  }
}

const scripts = readdirSync(import.meta.dirname, { recursive: true }).filter((file) => file.endsWith('.test'));

describe.each(Object.entries(CONFIGURATIONS))('%s', (_, { caches, threads, settings, except }) => {
  test.each(scripts.filter((file) => file !== except))('%s', async (file) => {
    const session = await Session.open({ threads, settings: { 'spark.sql.session.timeZone': 'UTC', ...settings } });
    try {
      for (const testCase of parseScript(readFileSync(join(import.meta.dirname, file), 'utf8')))
        await check(session, testCase, caches);
    } finally {
      await session.close();
    }
  });
});
