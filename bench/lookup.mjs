// The latency of a lookup by key in a cached table, with the key as a parameter, beside DuckDB's.
import { Session } from '../dist/index.js';
import { generateTables, loadTables, openDuckdb, quantile, timed } from './harness.mjs';

const [WARM_UP, LOOKUPS, ORDERS] = [500, 2000, 1_500_000];
const sql = 'SELECT o_custkey, o_totalprice, o_orderdate FROM orders WHERE o_orderkey = ?';

const [session, duckdb] = [await Session.open(), await openDuckdb()];
await loadTables(await generateTables(duckdb, 1), session, duckdb);

const [ours, theirs] = [[], []];
for (let i = 0; i < WARM_UP + LOOKUPS; i++) {
  const key = (i * 7919) % ORDERS;
  ours.push(await timed(async () => (await session.query(sql, { params: [key] })).arrays()));
  theirs.push(await timed(async () => (await duckdb.runAndReadAll(sql, [key])).getRowsJson()));
  if (String(ours[i].value) !== String(theirs[i].value)) throw new Error(`The rows for ${key} differ.`);
}
await session.close();

for (const share of [0.5, 0.99]) {
  const [hearthMs, duckdbMs] = [ours, theirs].map((runs) =>
    quantile(
      runs.slice(WARM_UP).map(({ ms }) => ms),
      share,
    ),
  );
  console.log(
    `p${share * 100}: ${(hearthMs / duckdbMs).toFixed(2)}x (Hearth ${hearthMs.toFixed(2)} ms, DuckDB ${duckdbMs.toFixed(2)} ms)`,
  );
}
