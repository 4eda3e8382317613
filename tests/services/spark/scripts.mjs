// The scripts of sql-tests/, whose answers `npm test` checks on the local engine.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { answerLines, parseScript } from '../../../sql-tests/script.mjs';
import { arraysOf, openSession } from '../../support/sessions.mjs';
import { urlOf } from './cluster.mjs';

const folder = join(import.meta.dirname, '../../../sql-tests');
const textOf = (file) => readFileSync(join(folder, file), 'utf8');
/** Its answers are those of Spark with Hive support, which this cluster lacks. */
const needsHive = (file) => /\b(STORED AS|ROW FORMAT)\b/.test(textOf(file));
const scripts = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith('.test') && !needsHive(file));
const schemaOf = ({ columns }) => `struct<${columns.map(({ name, type }) => `${name}:${type}`)}>`;

/** What such a script makes, other sessions see. */
const isStoring = (file) => /^CREATE (OR REPLACE )?(TABLE|VIEW|FUNCTION|DATABASE|SCHEMA|GLOBAL)/im.test(textOf(file));

async function emptyCatalog(session) {
  const list = (sql) => arraysOf(session, sql);
  for (const [name] of await list('SHOW DATABASES'))
    if (name !== 'default') await list(`DROP DATABASE ${name} CASCADE`);
  for (const [database, name] of [...(await list('SHOW VIEWS')), ...(await list('SHOW VIEWS IN global_temp'))])
    await list(`DROP VIEW ${database}.${name}`);
  for (const [, name] of await list('SHOW TABLES')) await list(`DROP TABLE ${name}`);
  for (const [name] of await list('SHOW USER FUNCTIONS')) await list(`DROP FUNCTION ${name}`);
}

async function runScript(file, { expect, onTestFinished }) {
  const session = await openSession({ remote: urlOf(), onEnd: onTestFinished });
  if (isStoring(file)) await emptyCatalog(session);
  for (const testCase of parseScript(textOf(file))) {
    const { directive, sql, expected } = testCase;
    const outcome = await session.query(sql).then(
      (result) => (directive === 'statement' ? '' : answerLines(testCase, schemaOf(result), result.format('hive'))),
      (error) => (directive === 'error' ? error.condition : error.message),
    );
    expect.soft(outcome, sql).toBe(expected);
  }
}

test.for(scripts.filter(isStoring))('%s', { timeout: 600_000 }, runScript);
test.concurrent.for(scripts.filter((file) => !isStoring(file)))('%s', { timeout: 600_000 }, runScript);
