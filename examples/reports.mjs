// Three reports from one join. With the cache the source is read once, and without it three times.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { functions as F, Session } from 'hearth-sql';
import { scaled, timed } from './timing.mjs';

const orderCount = scaled(1_000_000);
const folder = await mkdtemp(join(tmpdir(), 'hearth-reports-'));
const session = await Session.open();

await session
  .range(orderCount)
  .selectExpr(
    'id',
    'id % 500 AS shop',
    "date_add(DATE '2025-01-01', int(id % 365)) AS day",
    'pmod(hash(id), 10000) / 100 AS amount',
  )
  .write.csv(join(folder, 'orders'), { header: true });

const orders = session.read
  .schema('id BIGINT, shop BIGINT, day DATE, amount DOUBLE')
  .csv(join(folder, 'orders'), { header: true });
const shops = session.range(500).selectExpr('id AS shop', "concat('region ', id % 12) AS region");
const sales = orders.filter('amount >= 1').join(shops, 'shop');

const reports = {
  regions: sales.groupBy('region').agg(F.sum('amount').as('revenue')),
  months: sales.groupBy(F.month('day').as('month')).count(),
  largest: sales.orderBy(F.desc('amount'), 'id').limit(100),
};

async function writeReports() {
  let sourceRows = 0;
  for (const [name, report] of Object.entries(reports)) {
    const metrics = await report.write.mode('overwrite').parquet(join(folder, name));
    sourceRows += metrics.sourceRows;
  }
  return sourceRows / orderCount;
}

console.log(`  passes over the source: ${await timed('without the cache', writeReports)}`);
sales.cache();
console.log(`  passes over the source: ${await timed('with the cache', writeReports)}`);

await session.close();
await rm(folder, { recursive: true });
