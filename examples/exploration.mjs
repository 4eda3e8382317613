// Questions as one would ask them in a notebook. They repeat a join, which SHOW CACHE ADVICE notices.
import { functions as F, Session } from 'hearth-sql';
import { scaled, timed } from './timing.mjs';

const session = await Session.open();
await session
  .range(scaled(1_000_000))
  .selectExpr(
    'id',
    'pmod(hash(id), 2000) AS station',
    'pmod(hash(id, 1), 24) AS hour',
    'pmod(hash(id, 2), 90) + 1 AS minutes',
  )
  .write.saveAsTable('rides');
await session
  .range(2000)
  .selectExpr('id AS station', "concat('district ', id % 8) AS district")
  .write.saveAsTable('stations');

const rides = session.table('rides').join(session.table('stations'), 'station').filter('minutes > 2');
await rides.printSchema();
await rides.show(3);

async function explore() {
  await rides.groupBy('district').count().orderBy(F.desc('count')).show(3);
  await rides.groupBy('hour').avg('minutes').orderBy('hour').show(3);
  await rides.groupBy('district').agg(F.max('minutes'), F.countDistinct('station')).orderBy('district').show(3);
  await rides.describe('minutes').show();
}

await timed('four questions', explore);

for (const { statement, uses, reason } of (await session.query('SHOW CACHE ADVICE')).rows())
  console.log(`advice, from ${uses} queries: ${statement}\n  ${reason}`);

await session.close();
