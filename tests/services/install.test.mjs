// Installs the package as its users do, into projects outside the checkout.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { buildSync } from 'esbuild';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import {
  asInCheckout,
  createProject,
  packed,
  programsIn,
  promisedOutputOf,
  root,
  run,
  writeInto,
} from './projects.mjs';

const scratch = mkdtempSync(join(tmpdir(), 'hearth-install-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** Both ways install the last commit. */
const SOURCES = { 'npm pack': () => packed(scratch), 'a git URL': () => `git+${pathToFileURL(root)}` };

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
  const write = (name, text) => writeInto(project, name, text);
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
    createProject(project, [SOURCES[source](), asInCheckout('@types/node')]);
    write('sales.csv', 'city,amount\nOslo,30\nLima,12\n');
  });

  test("the README's program prints what it says", () => {
    const program = programsIn('README.md').join('');
    write('readme.js', program);
    expect(node('readme.js')).toBe(promisedOutputOf(program));
  });

  test('hearth serve answers a client, and reads a workbook that it wrote', async () => {
    const server = spawn('node_modules/.bin/hearth', ['serve', '--port', '0'], {
      cwd: project,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const ended = once(server, 'exit');
    onTestFinished(() => {
      server.kill();
      return ended;
    });
    const [url] = await once(createInterface(server.stdout), 'line');
    write(
      'client.js',
      `import { Session } from 'hearth-sql';
       const session = await Session.open({ remote: process.argv[2] });
       await session.query("COPY (FROM 'sales.csv') TO 'sales.xlsx'");
       const { total } = await session.sql("SELECT sum(amount) AS total FROM 'sales.xlsx' WHERE amount > $1", { params: [1] }).first();
       console.log(String(total));
       await session.close();`,
    );
    expect(run(project, process.execPath, 'client.js', url)).toBe('42');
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
