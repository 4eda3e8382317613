// Installs the package as its users do, into projects outside the checkout.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { buildSync } from 'esbuild';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';

const root = join(import.meta.dirname, '../..');
const scratch = mkdtempSync(join(tmpdir(), 'hearth-install-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

const run = (cwd, command, ...args) =>
  execFileSync(command, args, { cwd, encoding: 'utf8', timeout: 500_000, stdio: 'pipe' }).trim();

/** In a clone, so that packing cannot rebuild the dist/ that other tests use. Both ways install the last commit. */
function packed() {
  const clone = join(scratch, 'clone');
  run(scratch, 'git', 'clone', '--quiet', root, clone);
  symlinkSync(join(root, 'node_modules'), join(clone, 'node_modules'));
  return join(clone, run(clone, 'npm', 'pack', '--silent').split('\n').at(-1));
}

/** Where better-sqlite3 cannot download its binary, each install would compile it for minutes. It gets the checkout's. */
beforeAll(() => {
  const sqlite = join(root, 'node_modules/better-sqlite3');
  const { version } = JSON.parse(readFileSync(join(sqlite, 'package.json'), 'utf8'));
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
  run(sqlite, 'tar', '-czf', join(scratch, name), 'build/Release/better_sqlite3.node');
  process.env.npm_config_better_sqlite3_local_prebuilds = scratch;
});

const SOURCES = { 'npm pack': packed, 'a git URL': () => `git+${pathToFileURL(root)}` };

const STATEMENTS = [
  "CREATE TABLE sales AS SELECT * FROM 'sales.csv'",
  'CACHE TABLE sales',
  'SELECT sum(amount) AS total FROM sales JOIN range(100000) ON id = amount',
];
const mainJob = `
  async function main() {
    const session = await Session.open();
    try {
      for (const sql of ${JSON.stringify(STATEMENTS)}) for (const row of (await session.query(sql)).rows()) console.log(String(row.total));
    } finally {
      await session.close();
    }
  }
  main().catch((error) => console.log(error.message));`;

const TYPED_PROGRAM = `
  import { Session, type SessionOptions } from 'hearth-sql';
  const options: SessionOptions = { allowedPaths: ['.'], readOnly: true };
  const session = await Session.open(options);
  const [{ total }] = (await session.query<{ total: number }>("SELECT int(sum(amount)) AS total FROM 'sales.csv'")).rows();
  let rowCount = 0;
  for await (const batch of session.stream('SELECT * FROM range(100000)')) rowCount += batch.numRows;
  console.log(total.toFixed(1), rowCount);
  // @ts-expect-error The types are real ones.
  session.nothing;
  await session.close();`;

describe.each(Object.keys(SOURCES))('installed from %s', (source) => {
  const project = join(scratch, source.replaceAll(' ', '-'));
  const write = (name, text) => writeFileSync(join(project, name), text);
  const node = (file) => run(project, process.execPath, file);

  function bundled(outfile, options) {
    write('program.mjs', `import { Session } from 'hearth-sql'; ${mainJob}`);
    buildSync({
      absWorkingDir: project,
      entryPoints: ['program.mjs'],
      outfile,
      bundle: true,
      platform: 'node',
      logLevel: 'error',
      ...options,
    });
    return node(outfile);
  }

  beforeAll(() => {
    mkdirSync(project);
    write(
      'package.json',
      '{ "private": true, "type": "module", "allowScripts": { "better-sqlite3": true, "hearth-sql": true } }',
    );
    write('sales.csv', 'city,amount\nOslo,30\nLima,12\n');
    const nodeTypes = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).devDependencies['@types/node'];
    run(
      project,
      'npm',
      'install',
      '--no-audit',
      '--no-fund',
      '--prefer-offline',
      SOURCES[source](),
      `@types/node@${nodeTypes}`,
    );
  });

  test('the command runs', () => {
    write('job.sql', STATEMENTS.join(';\n'));
    expect(run(project, 'node_modules/.bin/hearth', '-f', 'job.sql')).toContain('42');
  });

  test('a typed program compiles and runs', () => {
    write('typed.ts', TYPED_PROGRAM);
    run(
      project,
      join(root, 'node_modules/.bin/tsc'),
      '--strict',
      '--module',
      'nodenext',
      '--target',
      'es2022',
      '--types',
      'node',
      'typed.ts',
    );
    expect(node('typed.js')).toBe('42.0 100000');
  });

  test('require() works', () => {
    write('program.cjs', `const { Session } = require('hearth-sql'); ${mainJob}`);
    expect(node('program.cjs')).toBe('42');
  });

  test.each(['esm', 'cjs'])(
    'a bundle in %s works with the package left out, and otherwise says to leave it out',
    (format) => {
      const outfile = `out/bundle.${format === 'esm' ? 'mjs' : 'cjs'}`;
      expect(bundled(outfile, { format, external: ['hearth-sql'] })).toBe('42');
      expect(bundled(outfile, { format })).toContain('--external:hearth-sql');
    },
  );

  test("a bundle that is shipped without the package's files says what to do", () => {
    expect(bundled(join(scratch, 'shipped/bundle.mjs'), { format: 'esm' })).toMatch(
      /INCOMPLETE_INSTALLATION.*--external:hearth-sql/,
    );
  });
});
