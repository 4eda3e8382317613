// Runs the golden files. As a command (`npm run golden`), it rewrites their expected text.
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Session } from '../dist/index.js';
import { parseScript, printScript } from '../sql-tests/script.mjs';

const folder = import.meta.dirname;
export const readGolden = (file) => parseScript(readFileSync(join(folder, file), 'utf8'));

export const goldenFiles = readdirSync(folder).filter((file) => file.endsWith('.golden'));

async function textOf(session, { directive, sql }) {
  if (directive === 'error') return session.query(sql).then(() => 'no error', String);
  // EXPLAIN CACHE also says how each entry refreshes, which tests/cache/refresh.test.mjs pins.
  const rows = (await session.query(sql))
    .arrays()
    .map((row) => (sql.startsWith('EXPLAIN CACHE') ? row.slice(0, 3) : row));
  return directive === 'statement' ? '' : rows.map((row) => row.join(' | ')).join('\n');
}

/**
 * Every case of `file` with the text that it gives now, as `actual`, and the names of the optimizer's rules that
 * changed its plan, as `fired`. The tables are those of tables.sql.
 */
export async function runGolden(file) {
  const session = await Session.open({ threads: 2, settings: { 'spark.sql.session.timeZone': 'UTC' } });
  for (const sql of readFileSync(join(folder, 'tables.sql'), 'utf8').trim().split(/;\n/)) await session.query(sql);
  const cases = [];
  for (const testCase of readGolden(file)) {
    const fired = new Set();
    const note = ({ rule }) => fired.add(rule);
    subscribe('hearth:optimizer', note);
    const text = await textOf(session, testCase);
    unsubscribe('hearth:optimizer', note);
    cases.push({ ...testCase, fired, actual: text.replace(/ +$/gm, '').trimEnd() });
  }
  await session.close();
  return cases;
}

if (process.argv[1] === import.meta.filename) {
  for (const file of goldenFiles) {
    const cases = (await runGolden(file)).map((testCase) => ({ ...testCase, expected: testCase.actual }));
    writeFileSync(join(folder, file), printScript(cases));
  }
}
