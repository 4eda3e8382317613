// What the cache costs a query: checking the versions of many files, and matching against many entries.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Session } from '../dist/index.js';
import { quantile, quoted, scratchFolder, timed } from './harness.mjs';

const [FILES, ENTRIES] = [10_000, 1000];
const session = await Session.open();

async function medianMs(sql, runs) {
  const times = [];
  for (let i = 0; i < runs; i++) times.push((await timed(() => session.query(sql))).ms);
  return quantile(times, 0.5);
}

const folder = scratchFolder();
for (let i = 0; i < FILES; i++) writeFileSync(join(folder, `${i}.csv`), `${i}\n`);
// A file as young as the clock's tick is not yet trusted.
await sleep(100);
await session.query(`CREATE TEMPORARY VIEW readings (n INT) USING csv OPTIONS (path ${quoted(folder)})`);
await session.query('CACHE TABLE total AS SELECT sum(n) FROM readings');
const checkedMs = await medianMs('SELECT * FROM total', 9);
await session.query('SET hearth.files.trustSeconds = 60');
const trustedMs = await medianMs('SELECT * FROM total', 9);
console.log(`${FILES} files: ${checkedMs.toFixed(1)} ms with a check, ${trustedMs.toFixed(1)} ms with a trusted one`);
await session.query('CLEAR CACHE');

for (const table of ['cached', 'other'])
  await session.query(`CREATE TABLE ${table} AS SELECT id, id % 7 AS k FROM range(100)`);
const unrelated = 'EXPLAIN SELECT k, count(*) FROM other WHERE id > 5 GROUP BY k';
await medianMs(unrelated, 2000);
const noneMs = await medianMs(unrelated, 500);
for (let i = 0; i < ENTRIES; i++) await session.query(`CACHE LAZY TABLE e${i} AS SELECT * FROM cached WHERE id = ${i}`);
const manyMs = await medianMs(unrelated, 500);
console.log(
  `Planning an unrelated query beside ${ENTRIES} entries: ${(manyMs / noneMs).toFixed(2)}x the time with none`,
);
await session.close();
