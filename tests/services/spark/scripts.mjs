// The scripts of sql-tests/, whose answers `npm test` checks on the local engine.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { answerLines, parseScript } from '../../../sql-tests/script.mjs';
import { openSession } from '../../support/sessions.mjs';
import { freshName, urlOf } from './cluster.mjs';

const folder = join(import.meta.dirname, '../../../sql-tests');
const scripts = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith('.test'));
const schemaOf = ({ columns }) => `struct<${columns.map(({ name, type }) => `${name}:${type}`)}>`;

test.concurrent.for(scripts)('%s', { timeout: 600_000 }, async (file, { expect, onTestFinished }) => {
  const database = freshName();
  const text = readFileSync(join(folder, file), 'utf8');
  const session = await openSession(
    { remote: urlOf(), onEnd: onTestFinished },
    `CREATE DATABASE ${database}`,
    `USE ${database}`,
  );
  for (const testCase of parseScript(text)) {
    const { directive, sql, expected } = testCase;
    const outcome = await session.query(sql).then(
      (result) => (directive === 'statement' ? '' : answerLines(testCase, schemaOf(result), result.format('hive'))),
      (error) => (directive === 'error' ? error.condition : error.message),
    );
    expect.soft(outcome, sql).toBe(expected);
  }
});
