// Runs large statements at a tenth of their size and at their full size. A ratio near 10 or below means that cost grows
// with the job. Usage: node bench/scaling.mjs [FILTER]
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Session } from '../dist/index.js';

const folder = mkdtempSync(join(tmpdir(), 'hearth-scaling-'));
const list = (count, item, separator = ', ') => Array.from({ length: count }, (_, i) => item(i)).join(separator);
const wide = (count) => `SELECT ${list(count, (i) => `id + ${i} AS c${i}`)} FROM range(100)`;

function smallFiles(count) {
  const path = join(folder, `files-${count}`);
  mkdirSync(path);
  for (let i = 0; i < count; i++) writeFileSync(join(path, `${i}.csv`), `id,name\n${i},n${i}\n`);
  return [`SELECT count(*), sum(id) FROM '${path}'`];
}

/** The full size, and the statements for a size. */
const JOBS = {
  'IN list': [100_000, (n) => [`SELECT count(*) FROM range(100000) WHERE id IN (${list(n, (i) => i * 7)})`]],
  'IN list of texts': [
    100_000,
    (n) => [`SELECT count(*) FROM range(100000) WHERE string(id) IN (${list(n, (i) => `'${i * 7}'`)})`],
  ],
  'OR chain': [5000, (n) => [`SELECT count(*) FROM range(1000) WHERE ${list(n, (i) => `id * 2 = ${i}`, ' OR ')}`]],
  'CASE branches': [
    5000,
    (n) => [`SELECT sum(CASE ${list(n, (i) => `WHEN id = ${i} THEN ${i}`, ' ')} END) FROM range(1000)`],
  ],
  'VALUES rows': [50_000, (n) => [`SELECT count(*) FROM VALUES ${list(n, (i) => `(${i}, 'v${i}')`)}`]],
  columns: [2000, (n) => [`SELECT ${list(n, (i) => `c${i}`)} FROM (${wide(n)}) ORDER BY c0`]],
  'columns aggregated': [2000, (n) => [`SELECT ${list(n, (i) => `sum(c${i})`)} FROM (${wide(n)}) GROUP BY c0 % 3`]],
  'columns stored and cached': [
    2000,
    (n) => [`CREATE TABLE t AS ${wide(n)}`, 'CACHE TABLE t', 'SELECT DISTINCT * FROM t'],
  ],
  'UNION ALL': [1000, (n) => [list(n, (i) => `SELECT id + ${i} FROM range(10)`, ' UNION ALL ')]],
  UNION: [1000, (n) => [list(n, (i) => `SELECT id + ${i} FROM range(10)`, ' UNION ')]],
  'joined tables': [
    30,
    (n) => [
      `SELECT count(*) FROM ${list(n, (i) => `range(1000) t${i}`)} WHERE ${list(n - 1, (i) => `t${i}.id = t${i + 1}.id`, ' AND ')}`,
    ],
  ],
  'small files': [10_000, smallFiles],
  'bytes in a string': [
    100_000_000,
    (n) => [`CREATE TABLE t AS SELECT '${'x'.repeat(n)}' AS s`, "SELECT length(upper(s)), s LIKE '%y%', s FROM t"],
  ],
};

async function cpuMsOf(statements) {
  const session = await Session.open();
  try {
    const before = process.cpuUsage();
    for (const sql of statements) (await session.query(sql)).arrays();
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000;
  } finally {
    await session.close();
  }
}

try {
  await cpuMsOf(['SELECT 1']);
  for (const [name, [size, statementsOf]] of Object.entries(JOBS)) {
    if (!name.includes(process.argv[2] ?? '')) continue;
    const [small, large] = [await cpuMsOf(statementsOf(size / 10)), await cpuMsOf(statementsOf(size))];
    console.log(`${size} ${name}: ${large.toFixed(0)} ms of CPU, ${(large / small).toFixed(1)} times a tenth of it`);
  }
} finally {
  rmSync(folder, { recursive: true });
}
