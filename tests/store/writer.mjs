// Writes to a store until it is killed or fails, and prints each step once it is committed.
// After step n the table holds, for each step since the last multiple of 5, 2,000 rows with that step's number.
import { writeSync } from 'node:fs';
import { Session } from '../../dist/index.js';

const session = await Session.open({ path: process.argv[2], threads: 1 });
const keepsAll = process.argv[3] === 'append';
await session.query('CREATE TABLE IF NOT EXISTS t (step INT, noise DOUBLE) USING parquet');
await session.query("CACHE LAZY TABLE t OPTIONS ('storageLevel' 'DISK_ONLY')");
const [[last]] = (await session.query('SELECT coalesce(max(step), -1) FROM t')).arrays();
try {
  for (let step = last + 1; ; step++) {
    await session.query(
      `INSERT ${step % 5 === 0 && !keepsAll ? 'OVERWRITE' : 'INTO'} t SELECT ${step}, rand() FROM range(2000)`,
    );
    writeSync(1, `${step}\n`);
    await session.query('SELECT sum(noise) FROM t');
  }
} catch (error) {
  const [[rowCount]] = (await session.query('SELECT count(noise) FROM t')).arrays();
  await session.close();
  writeSync(2, JSON.stringify({ condition: error.condition, rowCount }));
}
