// Opens a store, and kills itself just before the nth time that it would write to a file or run a statement in SQLite.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import Sqlite from 'better-sqlite3';

let stepsLeft = Number(process.argv[3]);

function countSteps(owner, ...names) {
  for (const name of names) {
    const original = owner[name];
    owner[name] = function (...args) {
      if (--stepsLeft === 0) process.kill(process.pid, 'SIGKILL');
      return original.apply(this, args);
    };
  }
}

countSteps(Object.getPrototypeOf(new Sqlite().prepare('SELECT 1')), 'run');
countSteps(Sqlite.prototype, 'exec', 'pragma', 'close');
countSteps(fs, 'appendFileSync', 'fsyncSync', 'rmSync');
syncBuiltinESMExports();

const { Session } = await import('../../dist/index.js');
await (await Session.open({ path: process.argv[2], settings: { 'spark.sql.session.timeZone': 'UTC' } })).close();
