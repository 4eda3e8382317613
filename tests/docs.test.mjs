// Runs the examples in the manual. A comment `→ text` says what the line before it gives, and `Reads name` which cache
// the next statement reads.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { openSession, temporaryFolder } from './support/sessions.mjs';

const root = join(import.meta.dirname, '..');
const pages = ['README.md', ...readdirSync(join(root, 'docs')).map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith('.md'),
);
const textOf = (page) => readFileSync(join(root, page), 'utf8');
const matches = (text, pattern) => [...text.matchAll(pattern)].map(([, group]) => group);
const blocksOf = (page, language) => matches(textOf(page), new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'));

test.each(pages)('the links and paths in %s exist', (page) => {
  const links = matches(textOf(page), /\]\((?!\w+:)([^)#]+)[^)]*\)/g).map((link) => join(dirname(page), link));
  const paths = matches(textOf(page), /`((?:src|bench|golden|scripts|examples|tests)\/[\w./-]+)`/g);
  expect([...links, ...paths].filter((path) => !existsSync(join(root, path)))).toEqual([]);
});

test.each(['README.md', 'docs/tables.md', 'docs/diagnostics.md'])('the program in %s prints what it says', (page) => {
  const entry = new URL('../dist/index.js', import.meta.url);
  const program = blocksOf(page, 'js').join('').replace("'hearth-sql'", `'${entry}'`);
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', program], {
    cwd: temporaryFolder(),
    encoding: 'utf8',
  });
  expect(output.trimEnd().split('\n')).toEqual(matches(program, /→ (.*)/g));
});

test.each(['docs/caching.md', 'docs/sql.md', 'docs/from-postgres.md'])(
  'the SQL in %s gives what it says',
  async (page) => {
    const session = await openSession();
    for (const [, sql, expected] of blocksOf(page, 'sql')
      .join('')
      .matchAll(/([\s\S]*?);\n(?:-- → (.*)\n)?/g)) {
      expect((await session.query(sql)).format('hive'), sql).toContain(expected ?? '');
      for (const name of matches(sql, /-- Reads (\w+)/g))
        expect((await session.query(`EXPLAIN ${sql}`)).format('hive'), sql).toContain(`InMemoryTableScan ${name}`);
    }
  },
);
