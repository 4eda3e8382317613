// Five million rows in 32 partitions, joined to a thousand labels, at each storage level.
import { functions as F, Session, StorageLevel } from 'hearth-sql';
import { scaled, timed } from './timing.mjs';

const LEVELS = [
  'NONE',
  'MEMORY_ONLY',
  'MEMORY_ONLY_SER',
  'MEMORY_AND_DISK',
  'MEMORY_AND_DISK_SER',
  'DISK_ONLY',
  'OFF_HEAP',
];
const session = await Session.open();

const events = session
  .range(0, scaled(5_000_000), 1, 32)
  .withColumns({ key: F.col('id').mod(1000), value: F.sqrt('id') });
const labels = session.createDataFrame(
  Array.from({ length: 1000 }, (_, key) => [key, `label ${key}`]),
  'key BIGINT, label STRING',
);
const joined = events.join(F.broadcast(labels), 'key');
const totals = joined.groupBy('label').sum('value');

for (const name of LEVELS) {
  joined.persist(StorageLevel.fromString(name));
  console.log(`${name} (${joined.storageLevel})`);
  await timed('  first action', () => totals.collect());
  await timed('  second action', () => totals.collect());
  for (const entry of (await session.query('SHOW CACHE')).rows())
    console.log(
      `  ${entry.cached_partitions} partitions, ${entry.memory_bytes} bytes in memory, ${entry.disk_bytes} on disk`,
    );
  await joined.unpersist();
}

await session.close();
