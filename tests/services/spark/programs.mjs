import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { urlOf } from './cluster.mjs';

const node = async (...args) => (await promisify(execFile)(process.execPath, args)).stdout;

/** Makes the one-line change in whatever program it precedes. */
const goRemote = () =>
  `data:text/javascript,${encodeURIComponent(`
    import { Session } from '${new URL('../../../dist/index.js', import.meta.url)}';
    const { open } = Session;
    Session.open = (options) => open({ ...options, remote: '${urlOf()}' });`)}`;

/** Times, plans and what a write read are each engine's own. */
const answersIn = (output) => output.replace(/\d+ ms|\d+ lines|source: \d+/g, '');

// The other examples show SHOW CACHE and the advisor.
test.concurrent.each(['reports', 'training', 'iterations'])(
  'examples/%s.mjs prints the local answers',
  { timeout: 600_000 },
  async (name) => {
    const args = [`examples/${name}.mjs`, '0.002', ...(name === 'iterations' ? ['12'] : [])];
    expect(answersIn(await node('--import', goRemote(), ...args))).toBe(answersIn(await node(...args)));
  },
);

test('hearth --remote prints what hearth does', async () => {
  const script = ['-e', "CREATE TEMP VIEW v AS SELECT 1.50 AS n, array('a') AS list;\nSELECT * FROM v;\n.schema v"];
  expect(await node('dist/cli.js', '--remote', urlOf(), ...script)).toBe(await node('dist/cli.js', ...script));
  expect(await node('dist/cli.js', '--remote', urlOf(), '-e', `${script[1]}\n.tables`)).toMatch(/v +│ temporary view/);
});

test('an idle remote session lets the process end', async () => {
  const program =
    "const { Session } = await import('hearth-sql'); console.log((await (await Session.open()).query('SELECT 1')).rowCount)";
  expect(await node('--import', goRemote(), '--input-type=module', '-e', program)).toBe('1\n');
});
