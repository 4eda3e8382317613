// Makes the changes in a JSON file to a store, and prints for each that it was made, or else its error's condition.
import { readFileSync, writeSync } from 'node:fs';
import { Session } from '../../dist/index.js';

const session = await Session.open({ path: process.argv[2], threads: 1 });
for (const { sql, rows } of JSON.parse(readFileSync(process.argv[3], 'utf8'))) {
  const change = rows ? session.insert('t', rows) : session.query(sql);
  writeSync(
    1,
    `${await change.then(
      () => 'made',
      (error) => error.condition,
    )}\n`,
  );
  await session.query('SELECT max(v) FROM evens');
}
await session.close();
