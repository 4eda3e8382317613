// Caches a report, asks a question that never names the cache, and asks it again while rows arrive.
import { Session } from 'hearth-sql';

const TRIP_COUNT = 3_000_000;
const TRIPS_PER_INSERT = 100;

const tripsFrom = (first, count) => `
  SELECT id, pmod(hash(id), 200000) AS rider_id, pmod(hash(id, 1), 40) AS km,
    CAST(pmod(hash(id, 2), 5000) / 100 AS DECIMAL(6, 2)) AS fare
  FROM range(${first}, ${first + count})`;

const session = await Session.open();
await session.query(`CREATE TABLE trips AS ${tripsFrom(0, TRIP_COUNT)}`);
await session.query(`
  CREATE TABLE riders AS
  SELECT id AS rider_id, elt(pmod(hash(id), 4) + 1, 'north', 'east', 'south', 'west') AS district FROM range(200000)`);

const question = `
  SELECT district, count(*) AS trips, sum(fare) AS fares
  FROM riders JOIN trips USING (rider_id) WHERE km > 20 GROUP BY district ORDER BY district`;

async function ask(label) {
  const result = await session.query(question);
  const { elapsedMs, sourceRows } = result.metrics;
  const tripCount = result.rows().reduce((sum, { trips }) => sum + trips, 0);
  console.log(
    `${label}: ${tripCount} long trips, in ${elapsedMs.toFixed(1)} ms, from ${sourceRows} rows of the tables`,
  );
  return result;
}

// The first run also compiles kernels, which has nothing to do with the cache.
await session.query(question);
await ask('Without a cache');
await session.query(`
  CACHE TABLE report AS
  SELECT district, km, count(*) AS trips, sum(fare) AS fares FROM trips JOIN riders USING (rider_id) GROUP BY district, km`);
let result = await ask('With the report');
for (let round = 0; round < 5; round++) {
  await session.query(`INSERT INTO trips ${tripsFrom(TRIP_COUNT + round * TRIPS_PER_INSERT, TRIPS_PER_INSERT)}`);
  result = await ask(`${TRIPS_PER_INSERT} trips later`);
}

const [{ reason, refresh }] = (await session.query(`EXPLAIN CACHE ${question}`)).rows();
console.log(`\n${result.format()}\n\nreport: ${reason} It refreshes: ${refresh}`);
await session.close();
