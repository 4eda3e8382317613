// Caches a join, and asks a question that never names the cache.
import { Session } from 'hearth-sql';

const session = await Session.open();
await session.query(`
  CREATE TABLE trips AS
  SELECT id, pmod(hash(id), 200000) AS rider_id, pmod(hash(id, 1), 40) AS km,
    CAST(pmod(hash(id, 2), 5000) / 100 AS DECIMAL(6, 2)) AS fare
  FROM range(3000000)`);
await session.query(`
  CREATE TABLE riders AS
  SELECT id AS rider_id, elt(pmod(hash(id), 4) + 1, 'north', 'east', 'south', 'west') AS district FROM range(200000)`);

const question = `
  SELECT district, count(*) AS trips, sum(fare) AS fares
  FROM riders JOIN trips USING (rider_id) WHERE km > 20 GROUP BY district ORDER BY district`;

async function ask(label) {
  // The first run also compiles kernels, which has nothing to do with the cache.
  await session.query(question);
  const result = await session.query(question);
  const { elapsedMs, sourceRows, cacheRows } = result.metrics;
  console.log(`${label}: ${elapsedMs.toFixed(1)} ms, ${sourceRows} rows from tables, ${cacheRows} from the cache`);
  return result;
}

await ask('Before');
await session.query('CACHE TABLE rides AS SELECT * FROM trips JOIN riders USING (rider_id) WHERE km > 10');
const result = await ask('After');
console.log(`\n${result.format()}\n\n${(await session.query(`EXPLAIN ${question}`)).arrays()[0][0]}`);
await session.close();
