// 200 overlapping queries in 512 MB, ten of them large joins, while one stream stands still.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { Session } from '../dist/index.js';
import { generateTables, loadTables, openDuckdb, quantile, timed } from './harness.mjs';

const [QUERIES, JOINS] = [200, 10];
const join = `SELECT o_clerk, sum(l_extendedprice), max(o_comment) FROM lineitem JOIN orders ON l_orderkey = o_orderkey
  WHERE l_linenumber <> ? GROUP BY o_clerk`;
const lookup = 'SELECT c_name, c_acctbal FROM customer WHERE c_custkey = ?';

const session = await Session.open({ memory: '512MB' });
await loadTables(await generateTables(await openDuckdb(), 1), session);
const stalled = session.stream('SELECT * FROM orders ORDER BY o_totalprice');
await stalled.next();

let peakBytes = 0;
const sampler = setInterval(() => {
  const { cacheBytes, executionBytes } = session.memoryUsage();
  peakBytes = Math.max(peakBytes, cacheBytes + executionBytes);
}, 5);
const delay = monitorEventLoopDelay({ resolution: 1 });
delay.enable();

const run = async (sql, key) => (await timed(() => session.query(sql, { params: [key] }))).ms;
const joins = Array.from({ length: JOINS }, (_, i) => run(join, i));
const lookups = [];
for (let i = JOINS; i < QUERIES; i++) {
  lookups.push(run(lookup, i * 701));
  await new Promise((resolve) => setTimeout(resolve, 2));
}
const [joinMs, lookupMs] = [await Promise.all(joins), await Promise.all(lookups)];
delay.disable();
clearInterval(sampler);
await stalled.return();

const spread = (times) => `median ${quantile(times, 0.5).toFixed(1)} ms, slowest ${quantile(times, 1).toFixed(1)} ms`;
console.log(`Joins: ${spread(joinMs)}\nLookups: ${spread(lookupMs)}`);
console.log(`Event loop delay at the 99th percentile: ${(delay.percentile(99) / 1e6).toFixed(1)} ms`);
console.log(`Peak of the pool: ${peakBytes >> 20} MB; held afterwards: ${session.memoryUsage().executionBytes} bytes`);
await session.close();
