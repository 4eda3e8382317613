// Runs the recipes of docs/frameworks.md with the real tools. Each names its file in its first line.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { freePort, waitUntilServing } from './processes.mjs';
import { asInCheckout, createProject, packed, programsIn, promisedOutputOf, run, writeInto } from './projects.mjs';

const NEXT_PACKAGES = ['next@16.5.3', 'react@19', 'react-dom@19'];

const scratch = mkdtempSync(join(tmpdir(), 'hearth-frameworks-'));
const project = join(scratch, 'project');
const write = (name, text) => writeInto(project, name, text);
const read = (name) => readFileSync(join(project, name), 'utf8');
const removeStore = () => rmSync(join(project, 'store'), { recursive: true, force: true });

beforeAll(() => {
  createProject(project, [packed(scratch), asInCheckout('kysely'), asInCheckout('vite'), ...NEXT_PACKAGES]);
  for (const program of programsIn('docs/frameworks.md')) write(/^\/\/ (\S+)/.exec(program)[1], program);
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test('the Kysely program prints what it says, and has types', () => {
  expect(run(project, process.execPath, 'report.js')).toBe(promisedOutputOf(read('report.js')));
  const { exports } = JSON.parse(read('node_modules/hearth-sql/package.json'));
  expect(existsSync(join(project, 'node_modules/hearth-sql', exports['./kysely'].types))).toBe(true);
});

/** Loads a module, saves another as an editor does, and loads the first again. */
const VITE_RELOADS = `
  import { once } from 'node:events';
  import { appendFileSync } from 'node:fs';
  import { createServer } from 'vite';
  const vite = await createServer({ logLevel: 'silent', server: { middlewareMode: true, ws: false } });
  const load = (file) => vite.ssrLoadModule(file).then(({ answer }) => answer, (error) => error.message);
  for (const [entry, edited] of [['/counting.js', 'db.js'], ['/plain.js', 'plain.js']]) {
    console.log(await load(entry));
    const changed = once(vite.watcher, 'change');
    const saving = setInterval(() => appendFileSync(edited, '\\n'), 200);
    await changed;
    clearInterval(saving);
    await new Promise(setImmediate);
    while ((await vite.environments.ssr.moduleGraph.getModuleByUrl(entry)).transformResult) await new Promise(setImmediate);
    console.log(await load(entry));
  }
  await vite.close();`;

test("the session survives Vite's reloading, where a plain one meets the lock", () => {
  write('reloads.js', VITE_RELOADS);
  write(
    'counting.js',
    `import { getSession } from './db.js';
     const session = await getSession();
     await session.query('CREATE TABLE IF NOT EXISTS loads (n INT)');
     await session.insert('loads', [{ n: 1 }]);
     export const answer = await session.table('loads').count();`,
  );
  write(
    'plain.js',
    `import { Session } from 'hearth-sql';
     export const session = await Session.open({ path: 'plain/store' });
     export const answer = 'opened';`,
  );
  const lines = run(project, process.execPath, 'reloads.js').split('\n');
  expect(lines).toEqual(['1', '2', 'opened', expect.stringContaining('another session holds it')]);
});

const NEXT = join(project, 'node_modules/next/dist/bin/next');
const { NODE_ENV, ...inherited } = process.env;
const NEXT_OPTIONS = {
  cwd: project,
  env: { ...inherited, NEXT_TELEMETRY_DISABLED: '1', NEXT_IGNORE_INCORRECT_LOCKFILE: '1' },
};

async function withNext(command, use) {
  const port = await freePort();
  const args = [NEXT, command, '--hostname', '127.0.0.1', '--port', String(port)];
  // It starts processes of its own, which end with its group.
  const server = spawn(process.execPath, args, { ...NEXT_OPTIONS, detached: true, stdio: 'ignore' });
  const ended = once(server, 'exit');
  try {
    await waitUntilServing(`http://127.0.0.1:${port}/ready.txt`);
    await use(async () => (await fetch(`http://127.0.0.1:${port}/visits`)).json());
  } finally {
    process.kill(-server.pid, 'SIGKILL');
    await ended;
  }
}

test('a Next.js route works across edits, builds without opening the store, and keeps its rows in production', async () => {
  removeStore();
  write('public/ready.txt', 'ready');
  renameSync(join(project, 'next.config.js'), join(project, 'recipe.config.js'));
  // Next.js would otherwise ask the internet for advisories on its version.
  write(
    'next.config.js',
    "import recipe from './recipe.config.js'; export default { ...recipe, experimental: { agentUpgrade: false } };",
  );

  let visits;
  await withNext('dev', async (visit) => {
    expect(await visit()).toEqual({ visits: 1 });
    write('db.js', `${read('db.js')}\nconsole.log('edited');`);
    write('app/visits/route.js', read('app/visits/route.js').replace('AS visits', 'AS visits, true AS isEdited'));
    await expect.poll(visit, { timeout: 60_000 }).toMatchObject({ isEdited: true });
    ({ visits } = await visit());
    expect(visits).toBeGreaterThan(2);
  });

  execFileSync(process.execPath, [NEXT, 'build'], NEXT_OPTIONS);
  await withNext('start', async (visit) => expect((await visit()).visits).toBe(visits + 1));
});
