// Random queries that blow up rows, strings, arrays and groups, in a process with a heap of 512 MB and a budget of 256 MB.
// Each must answer or fail with a named error. QUERIES=500 SEED=7 npx vitest run blow-ups runs more.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { seeded } from '../support/random.mjs';

const QUERIES = Number(process.env.QUERIES ?? 30);
const SEED = Number(process.env.SEED ?? 1);
const SIZES = [3, 1000, 30_000, 1_000_000, 20_000_000];

/** Each step reads and gives the columns `id`, `text` and `items`. `n` is one of the sizes. */
const STEPS = [
  (n) => `SELECT id, repeat(text, ${n}) AS text, items FROM $`,
  (n) => `SELECT id, lpad(text, ${n}, 'é😀') AS text, items FROM $`,
  (n) => `SELECT id, replace(text, '1', repeat('x1', ${Math.min(n, 1000)})) AS text, items FROM $`,
  () => 'SELECT id, to_json(struct(text, items)) AS text, items FROM $',
  () => "SELECT id, regexp_replace(text, '.', '\\$0\\$0') AS text, items FROM $",
  () => 'SELECT id, base64(encode(string(items), "utf-8")) AS text, items FROM $',
  () => "SELECT id, text, transform(split(text, ''), x -> bigint(ascii(x))) AS items FROM $",
  (n) => `SELECT id, text, sequence(id, id + ${n}) AS items FROM $`,
  (n) => `SELECT id, text, flatten(array_repeat(items, ${n})) AS items FROM $`,
  () => 'SELECT id, text, flatten(transform(items, x -> transform(items, y -> x + y))) AS items FROM $',
  () => 'SELECT id, text, transform(arrays_zip(items, sort_array(items, false)), x -> x.items) AS items FROM $',
  () => 'SELECT id, text, map_keys(map_from_arrays(array_distinct(items), array_distinct(items))) AS items FROM $',
  () => 'SELECT id, text, array_sort(items, (a, b) -> int(sign(b - a))) AS items FROM $',
  () => 'SELECT explode(items) AS id, text, items FROM $',
  (n) => `SELECT t.id + r.id AS id, text, items FROM $ t CROSS JOIN range(${Math.min(n, 30_000)}) r`,
  () => 'SELECT a.id, a.text, b.items FROM $ a JOIN $ b ON a.id % 2 = b.id % 2',
  (n) => `SELECT id % ${n} AS id, listagg(text) AS text, collect_list(id) AS items FROM $ GROUP BY 1`,
  (n) => `SELECT id % ${n} AS id, max(text) AS text, flatten(collect_set(items)) AS items FROM $ GROUP BY 1`,
  () =>
    'SELECT approx_count_distinct(text) AS id, mode(text) AS text, array(bigint(median(id))) AS items FROM $ GROUP BY id',
  () => 'SELECT DISTINCT id, text, items FROM $',
  () => 'SELECT id, text, collect_list(id) OVER (ORDER BY id) AS items FROM $',
  () => 'SELECT id, lag(text) OVER (PARTITION BY id % 2 ORDER BY text) AS text, items FROM $',
];
const ENDINGS = [
  'SELECT count(*), max(length(text)), max(size(items)) FROM $',
  'SELECT * FROM $',
  'SELECT * FROM $ ORDER BY text, id DESC LIMIT 5',
];

function queryOf(random) {
  const steps = random.times(1 + random.below(3), () => random.pick(STEPS)(random.pick(SIZES)));
  const source = `SELECT id, string(id + 1) AS text, array(id, 1) AS items FROM range(${random.pick(SIZES.slice(0, 4))})`;
  const reading = (sql, i) => sql.replaceAll(/(?<=FROM |JOIN )\$/g, `s${i}`);
  const named = [source, ...steps.map(reading)].map((sql, i) => `s${i} AS (${sql})`);
  return `WITH ${named.join(', ')} ${reading(random.pick(ENDINGS), steps.length)}`;
}

const PROGRAM = `
  const { Session } = await import(process.argv[1]);
  const settings = { 'spark.driver.maxResultSize': '128MB' };
  const session = await Session.open({ threads: 2, memory: '256MB', queryTimeoutMs: 1000, settings });
  for (const sql of process.argv.slice(2)) {
    const outcome = await session.query(sql).then((result) => result.arrays()).then(() => 'answer', (error) => error.condition ?? error.stack);
    console.log(JSON.stringify({ sql, outcome, peakMb: process.resourceUsage().maxRSS / 1024 }));
  }
  await session.close();`;

const ALLOWED = /^(answer$|QUERY_TIMEOUT|LIMIT_EXCEEDED|UNABLE_TO_ACQUIRE_MEMORY|COLLECTION_SIZE_LIMIT_EXCEEDED)/;

test(
  'no query ends the process or fails without a name',
  async () => {
    const random = seeded(SEED);
    const queries = random.times(QUERIES, () => queryOf(random));
    const entry = new URL('../../dist/index.js', import.meta.url).href;
    const options = ['--max-old-space-size=512', '--input-type=module', '-e', PROGRAM];
    const { stdout, stderr } = await promisify(execFile)(process.execPath, [...options, entry, ...queries]).catch(
      (error) => error,
    );
    const results = stdout.split('\n').filter(Boolean).map(JSON.parse);
    if (process.env.QUERIES)
      console.table(results.filter(({ peakMb }, i) => peakMb > (results[i - 1]?.peakMb ?? 0) + 100));
    expect(results.length, `${queries[results.length]}\n${stderr}`).toBe(QUERIES);
    expect(results.filter(({ outcome }) => !ALLOWED.test(outcome))).toEqual([]);
    expect(results.filter(({ outcome }) => outcome === 'answer').length).toBeGreaterThan(QUERIES / 10);
  },
  QUERIES * 5000,
);
