// Runs queries with distinct literals over cached sources that keep changing, and prints what must stay flat.
// Usage: node --expose-gc bench/soak.mjs [QUERIES] [CHANGES]
import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Session } from '../dist/index.js';

const [queryCount = 200_000, changeCount = 1000] = process.argv.slice(2).map(Number);
const [ROW_COUNT, REPORT_COUNT] = [200, 10];
const folder = mkdtempSync(join(tmpdir(), 'hearth-soak-'));
const [store, file] = [join(folder, 'store'), join(folder, 'readings.csv')];
const session = await Session.open({ path: store, memory: '256MB', settings: { 'hearth.cache.maxDiskBytes': '1MB' } });

/** What every row of each source holds now. */
const versions = { readings: 0, stock: 0 };
const CHANGES = {
  readings: (version) =>
    writeFileSync(file, `id,version\n${Array.from({ length: ROW_COUNT }, (_, id) => `${id},${version}\n`).join('')}`),
  stock: (version) => session.query(`INSERT OVERWRITE stock SELECT id, ${version} FROM range(${ROW_COUNT})`),
};
const QUERIES = [
  (source, n) => `SELECT max(version) + ${n} FROM ${source} WHERE id <= ${n}`,
  (source, n) => `SELECT version + ${n} FROM ${source} WHERE id = ${n % ROW_COUNT}`,
  (source, n) => `SELECT version + ${n} FROM ${source} WHERE string(id) NOT LIKE '%x${n}_' GROUP BY version`,
];

const megabytes = (byteCount) => (byteCount / 2 ** 20).toFixed(1);
const bytesUnder = (root) =>
  readdirSync(root, { recursive: true }).reduce(
    (sum, name) => sum + (statSync(join(root, name), { throwIfNoEntry: false })?.size ?? 0),
    0,
  );

function report(done, latencies, { user, system }) {
  globalThis.gc();
  const { heapUsed, rss } = process.memoryUsage();
  const figures = [
    `${done} queries`,
    `${versions.readings + versions.stock} changes`,
    `heap ${megabytes(heapUsed)} MB`,
    `resident ${megabytes(rss)} MB`,
    `${readdirSync('/dev/fd').length} open files`,
    `store ${megabytes(bytesUnder(store))} MB`,
    `median ${latencies.sort((a, b) => a - b)[latencies.length >> 1].toFixed(2)} ms`,
    `CPU ${((user + system) / 1000 / latencies.length).toFixed(2)} ms a query`,
  ];
  console.log(figures.join(', '));
}

try {
  await session.query('CREATE TABLE stock (id INT, version INT)');
  for (const change of Object.values(CHANGES)) await change(0);
  await session.query(`CREATE TABLE readings USING csv OPTIONS (path '${file}', header true, inferSchema true)`);
  const sources = Object.keys(versions);
  for (const source of sources)
    await session.query(
      `CACHE TABLE ${source} OPTIONS ('storageLevel' = '${source === 'stock' ? 'DISK_ONLY' : 'MEMORY_AND_DISK'}')`,
    );
  let [latencies, cpu] = [[], process.cpuUsage()];
  for (let n = 1, changes = 0; n <= queryCount; n++) {
    if (changes < (n * changeCount) / queryCount) {
      const changed = sources[changes++ % sources.length];
      await CHANGES[changed](++versions[changed]);
    }
    const source = sources[n % sources.length];
    const result = await session.query(QUERIES[n % QUERIES.length](source, n));
    assert.deepEqual(result.arrays(), [[versions[source] + n]]);
    latencies.push(result.metrics.elapsedMs);
    if (latencies.length < queryCount / REPORT_COUNT) continue;
    report(n, latencies, process.cpuUsage(cpu));
    [latencies, cpu] = [[], process.cpuUsage()];
  }
} finally {
  await session.close();
  rmSync(folder, { recursive: true });
}
