// Opens a Delta Lake table with a long log, and follows commits to it. Each case runs in a process of its own.
// Usage: node bench/delta-log.mjs [COMMITS] [FILES]
import { execFileSync } from 'node:child_process';
import { linkSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { getHeapStatistics } from 'node:v8';

const COLUMN_COUNT = 8;
const PARTITION_COUNT = 1000;
const COMMITS_AFTER_CHECKPOINT = 9;

const lookUp = (root, id) => `SELECT count(*) FROM delta.\`${root}\` WHERE c0 = ${id}`;

/** Prints what each step takes. It loads no DuckDB, whose memory would count. */
async function measure(root, label) {
  const { Session } = await import('../dist/index.js');
  const session = await Session.open();
  await session.query('SELECT 1');
  async function step(name, sql, expected) {
    const cpuBefore = process.cpuUsage();
    const startedAt = performance.now();
    const rows = (await session.query(sql)).arrays();
    const wallMs = performance.now() - startedAt;
    const { user, system } = process.cpuUsage(cpuBefore);
    if (expected !== undefined && Number(rows[0][0]) !== expected) throw new Error(`${name} gave ${rows[0][0]}`);
    globalThis.gc();
    const figures = [
      wallMs,
      (user + system) / 1000,
      getHeapStatistics().used_heap_size / 2 ** 20,
      process.resourceUsage().maxRSS / 1024,
    ];
    console.log(`${label}: ${name}`.padEnd(52) + figures.map((figure) => figure.toFixed(0).padStart(10)).join(''));
  }
  await step('open', `DESCRIBE SELECT * FROM delta.\`${root}\``);
  await step('first look-up', lookUp(root, 0), 1);
  await step('another look-up', lookUp(root, 1), 1);
  const version = readdirSync(`${root}/_delta_log`).reduce(
    (last, name) => Math.max(last, Number(name.slice(0, 20)) || 0),
    0,
  );
  const commit = `${root}/_delta_log/${String(version + 1).padStart(20, '0')}.json`;
  const add = { path: 'rows.parquet', size: 1, partitionValues: { day: '2020-01-01' } };
  writeFileSync(commit, JSON.stringify({ add }));
  await step('look-up after a commit', lookUp(root, 1), 2);
  rmSync(commit);
  await session.close();
}

/** Only the first file exists. The statistics of the others keep the look-ups from them. */
async function generate(root, commitCount, fileCount) {
  const { DeltaWriter, metadata, protocol } = await import('../tests/files/delta-writer.mjs');
  const table = new DeltaWriter(root);
  const names = Array.from({ length: COLUMN_COUNT }, (_, i) => `c${i}`);
  const each = (value) => Object.fromEntries(names.map((name) => [name, value]));
  const addOf = (number) => {
    const day = new Date(Date.UTC(2020, 0, 1 + (number % PARTITION_COUNT))).toISOString().slice(0, 10);
    const stats = {
      numRecords: 100,
      minValues: each(number * 100),
      maxValues: each(number * 100 + 99),
      nullCount: each(0),
    };
    const path = `day=${day}/part-00000-${String(number).padStart(36, '0')}.c000.snappy.parquet`;
    return {
      add: { path, partitionValues: { day }, size: 4000, modificationTime: 1.6e12, stats: JSON.stringify(stats) },
    };
  };
  const actions = [protocol(), metadata({ ...each('long'), day: 'date' }, ['day'])];
  const perCommit = Math.ceil(fileCount / commitCount);
  for (let version = 0; version < commitCount; version++) {
    const adds = Array.from({ length: perCommit }, (_, i) => addOf(version * perCommit + i));
    table.commit({ commitInfo: { operation: 'WRITE' } }, ...(version === 0 ? actions : []), ...adds);
    actions.push(...adds);
    if (version === commitCount - 1 - COMMITS_AFTER_CHECKPOINT) await table.checkpoint(actions);
  }
  await table.file(`SELECT ${names.map((name) => `range AS ${name}`)} FROM range(100)`, { name: 'rows.parquet' });
  const first = table.path(addOf(0).add.path);
  mkdirSync(dirname(first));
  linkSync(table.path('rows.parquet'), first);
  return table;
}

async function compare(commitCount, fileCount) {
  const { scratchFolder } = await import('./harness.mjs');
  const { padded } = await import('../tests/files/delta-writer.mjs');
  const table = await generate(scratchFolder(), commitCount, fileCount);
  const run = (label) =>
    execFileSync(process.execPath, ['--expose-gc', fileURLToPath(import.meta.url), '--measure', table.root, label], {
      stdio: 'inherit',
    });
  const columns = ['wall ms', 'CPU ms', 'heap MB', 'peak MB'].map((name) => name.padStart(10)).join('');
  console.log(`${commitCount} commits, ${fileCount} files`.padEnd(52) + columns);
  run('checkpoint');
  const checkpointVersion = commitCount - 1 - COMMITS_AFTER_CHECKPOINT;
  const checkpoint = table.path(`_delta_log/${padded(checkpointVersion)}.checkpoint.parquet`);
  linkSync(checkpoint, table.path('aside'));
  rmSync(checkpoint);
  run('no checkpoint');
  linkSync(table.path('aside'), checkpoint);
  table.cleanUp(checkpointVersion - 1);
  run('old commits deleted');
}

const [first = 10_000, second = 100_000, third] = process.argv.slice(2);
await (first === '--measure' ? measure(second, third) : compare(Number(first), Number(second)));
