// `hearth` as a Unix tool.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { temporaryFolder } from '../support/sessions.mjs';
import { CLI } from './terminal.mjs';

function hearth(args, options = {}) {
  const { status, stdout, stderr } = spawnSync('node', [CLI, ...args], {
    encoding: 'utf8',
    maxBuffer: 1 << 28,
    ...options,
  });
  return { status, stdout, stderr };
}

const printed = (stdout) => ({ status: 0, stdout, stderr: '' });

function start(args, options) {
  const child = spawn('node', [CLI, ...args], options);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'])
    child[name].on('data', (chunk) => {
      output[name] += chunk;
    });
  onTestFinished(() => child.kill('SIGKILL'));
  return { child, output, status: once(child, 'close').then(([status]) => status) };
}

function folderWith(files) {
  const folder = temporaryFolder();
  for (const [name, contents] of Object.entries(files)) writeFileSync(join(folder, name), contents);
  return folder;
}

const soon = (read) => expect.poll(read, { timeout: 60_000 });
const ENDLESS = 'SELECT * FROM range(1000000000000)';

describe('output', () => {
  const SQL = "SELECT * FROM VALUES (1, 'a,b'), (20, NULL), (NULL, 'NULL') AS t(n, s)";

  test.each([
    ['csv', 'n,s\n1,"a,b"\n20,\n,NULL\n'],
    ['json', '{"n":1,"s":"a,b"}\n{"n":20,"s":null}\n{"n":null,"s":"NULL"}\n'],
    ['hive', '1\ta,b\n20\tNULL\nNULL\tNULL\n'],
    [
      'table',
      `╭──────┬────────╮
│    n │ s      │
│  int │ string │
├──────┼────────┤
│    1 │ a,b    │
│   20 │ NULL   │
│ NULL │ 'NULL' │
╰──────┴────────╯
`,
    ],
  ])('%s has only results on stdout, without colour', (format, expected) => {
    expect(hearth(['--format', format, '-e', SQL])).toEqual(printed(expected));
  });

  test('an empty result keeps its header, and a command prints nothing', () => {
    const sql = 'CREATE TEMP VIEW v AS SELECT id FROM range(0); SELECT * FROM v';
    expect(hearth(['--format', 'csv', '-e', sql])).toEqual(printed('id\n'));
  });

  test('a piped table has every row and every character', () => {
    const { stdout } = hearth(['-e', "SELECT id, IF(id = 24999, repeat('x', 500), '') FROM range(25000)"]);
    expect(stdout.match(/^│ +\d+ │/gm)).toHaveLength(25_000);
    expect(stdout).toContain('x'.repeat(500));
  });

  test('piped data keeps its control characters', () => {
    expect(hearth(['-S', '-e', "SELECT 'a' || char(27)"])).toEqual(printed('a\x1b\n'));
  });

  test.each(['table', 'csv'])('%s streams, and ends quietly when the reader leaves', async (format) => {
    const { child, output, status } = start(['--format', format, '-e', ENDLESS]);
    await once(child.stdout, 'data');
    child.stdout.destroy();
    expect([await status, output.stderr]).toEqual([0, '']);
  });

  test('a closed pipe is no success if statements are left', async () => {
    const { child, output, status } = start(['-S', '-e', `${ENDLESS}; SELECT 1`]);
    await once(child.stdout, 'data');
    child.stdout.destroy();
    expect([await status, output.stderr]).toEqual([141, '']);
  });

  test('.output and .mode work in a script', () => {
    const cwd = temporaryFolder();
    const input = '.mode csv\n.output my rows.csv\nSELECT 1 AS a;\n.output\nSELECT 2 AS b;\n';
    expect(hearth([], { cwd, input })).toEqual(printed('b\n2\n'));
    expect(readFileSync(join(cwd, 'my rows.csv'), 'utf8')).toBe('a\n1\n');
  });
});

describe('input', () => {
  test('semicolons and dots in strings and comments end nothing', () => {
    const input = "-- one;\nSELECT 'a;\n.help\nb'; /* two;\n.quit\n*/ SELECT 2; SELECT\n3 -- last";
    expect(hearth(['-S'], { input })).toEqual(printed('a;\n.help\nb\n2\n3\n'));
  });

  test('a piped statement runs as soon as it is whole', async () => {
    const { child, output, status } = start(['-S']);
    child.stdin.write('SELECT 41 + 1;\n');
    await soon(() => output.stdout).toBe('42\n');
    child.stdin.end();
    expect(await status).toBe(0);
  });

  test.each(['utf8', 'utf16le'])('a %s script may have a byte order mark and CRLF', (encoding) => {
    const cwd = folderWith({ 'a.sql': Buffer.from("\ufeff.mode hive\r\nSELECT 'é';\r\n", encoding) });
    expect(hearth(['-f', 'a.sql'], { cwd })).toEqual(printed('é\n'));
  });

  test("a script for Spark's shell runs", () => {
    const cwd = folderWith({
      'init.sql': `CREATE TEMP VIEW days AS SELECT * FROM range(\${count});`,
      'more.sql': `SELECT '\${env:PLACE}', '\${unset}';`,
      'main.sql': `SET hivevar:unit=\${kind}s;
        SELECT count(*), '\${hivevar:unit}', \${hiveconf:my.rate} FROM days;
        source more.sql;
        exit;
        SELECT 'unreached';`,
    });
    const args = '-S -i init.sql -f main.sql --hivevar count=3 -d kind=day --conf my.rate=1.5'.split(' ');
    expect(hearth(args, { cwd, env: { ...process.env, PLACE: 'here' } })).toEqual(
      printed(`hivevar:unit\tdays\n3\tdays\t1.5\nhere\t\${unset}\n`),
    );
  });

  test('--help and --version go to stdout', () => {
    expect(hearth(['--help'])).toEqual(printed(expect.stringContaining('--hivevar')));
    expect(hearth(['--version'])).toEqual(printed(expect.stringMatching(/^\d+\.\d+\.\d+\n$/)));
  });
});

describe('failures', () => {
  test('the first error ends a script, and names its line', () => {
    const cwd = folderWith({ 'a.sql': 'SELECT 1;\n\n-- Next\nSELECT 2,\n  missing;\nSELECT 3;' });
    expect(hearth(['-S', '-f', 'a.sql'], { cwd })).toEqual({
      status: 1,
      stdout: '1\n',
      stderr: expect.stringMatching(/^a\.sql:5: \[UNRESOLVED_COLUMN/),
    });
  });

  test.each([
    [['-f', 'absent.sql'], 'Cannot read absent.sql'],
    [['-f', 'latin.sql'], 'not UTF-8'],
    [['-f', 'loop.sql'], 'loop.sql reads itself'],
    [['-e', 'SELECT 1 /* open'], 'UNCLOSED_BRACKETED_COMMENT'],
    [['-e', '.tabels'], 'tables'],
    [['-e', '.mode xml'], 'one of table'],
    [['-e', `SELECT \${a}`, '-d', `a=\${a}`], 'defined by itself'],
    [['-e', 'SELECT 1', '-f', 'loop.sql'], 'cannot be used with'],
    [['--conf', 'key'], 'key=value'],
    [['--threads', 'many'], 'whole number'],
    [['--memory', 'lots'], "not a size such as '4GB'"],
  ])('%j says what is wrong', (args, message) => {
    const cwd = folderWith({ 'latin.sql': Buffer.from("SELECT 'é';", 'latin1'), 'loop.sql': '.read loop.sql' });
    expect(hearth(args, { cwd })).toEqual({ status: 1, stdout: '', stderr: expect.stringContaining(message) });
  });

  test.each([
    ['SIGINT', 130],
    ['SIGTERM', 143],
  ])('%s cancels the query and removes the temporary store', async (signal, expected) => {
    const TMPDIR = temporaryFolder();
    const sql = `CREATE TABLE t AS SELECT 1 AS a; SELECT 'begun'; SELECT sum(hash(id)) FROM (${ENDLESS})`;
    const { child, output, status } = start(['-S', '-e', sql], { env: { ...process.env, TMPDIR } });
    await soon(() => output.stdout).toBe('begun\n');
    expect(readdirSync(TMPDIR)).toHaveLength(1);
    child.kill(signal);
    expect([await status, output.stderr, readdirSync(TMPDIR)]).toEqual([expected, '', []]);
  });
});

describe('.save', () => {
  const SETUP = `CREATE TABLE t PARTITIONED BY (half) AS SELECT id, id % 2 AS half FROM range(10);
    CREATE TABLE gone (a INT); CREATE VIEW odd AS SELECT id FROM t WHERE half = 1; CACHE TABLE odd;
    CREATE TEMP VIEW scratch AS SELECT 1;\n`;

  test('gives a store with the tables, views and caches, and can bring it up to date', () => {
    const cwd = temporaryFolder();
    const input = `${SETUP}.save kept\nINSERT OVERWRITE t PARTITION (half = 0) VALUES (100); DROP TABLE gone;\n.save kept`;
    expect(hearth([], { cwd, input })).toMatchObject({ status: 0, stderr: expect.stringContaining('saved: scratch') });
    const check = 'SELECT sum(id) FROM t; SELECT count(*) FROM odd;\n.tables';
    const { stdout } = hearth(['kept', '-S', '-e', check], { cwd });
    expect(stdout).toMatch(/^125\n5\n/);
    expect(stdout).toMatch(/odd +│ view +│ MEMORY_AND_DISK/);
    expect(stdout).not.toContain('gone');
  });

  test('keeps databases, which --database opens', () => {
    const cwd = temporaryFolder();
    const input = `CREATE DATABASE shop; CREATE DATABASE old; CREATE TABLE shop.items AS SELECT 7 AS id;
      CREATE GLOBAL TEMP VIEW everywhere AS SELECT 1;\n.save kept\nDROP DATABASE old;\n.save kept`;
    expect(hearth([], { cwd, input }).stderr).toContain('not saved: global_temp.everywhere');
    const args = ['kept', '-S', '--database', 'shop', '-e', 'SHOW DATABASES; SHOW TABLES; TABLE items'];
    expect(hearth(args, { cwd })).toEqual(printed('default\nshop\nitems\n7\n'));
  });

  test('saves no keys', () => {
    const input = "CREATE TABLE t (a INT) OPTIONS ('fs.s3a.secret.key' 'hunter2');\n.save kept";
    expect(hearth([], { cwd: temporaryFolder(), input }).stderr).toContain('holds a secret');
  });

  test('leaves another store alone', () => {
    const cwd = temporaryFolder();
    hearth(['other', '-e', 'CREATE TABLE t AS SELECT 7 AS id'], { cwd });
    expect(hearth([], { cwd, input: `${SETUP}.save other` }).stderr).toContain('other contents');
    expect(hearth(['other', '-S', '-e', 'TABLE t'], { cwd })).toEqual(printed('7\n'));
  });
});

test('.summarize profiles each column', () => {
  const input = ".summarize SELECT * FROM VALUES (1, 'b', array(1)), (3, 'a', NULL), (NULL, 'a', NULL) AS t(n, s, l)";
  const { stdout, stderr } = hearth([], { input });
  const rows = stdout.match(/^│.*/gm).map((line) => line.slice(1, -1).replace(/ +/g, '').split('│'));
  expect(rows).toEqual([
    ['column', 'type', 'nulls', 'distinct', 'min', 'max', 'mean', 'stddev'],
    ['n', 'int', '1', '2', '1', '3', '2', '1.41421'],
    ['s', 'string', '0', '2', 'a', 'b', '', ''],
    ['l', 'array<int>', '2', '', '', '', '', ''],
  ]);
  expect(stderr).toBe('3 rows\n');
});

test('--ui keeps the page up after a script', async () => {
  const { child, output, status } = start(['--ui', '-e', 'CACHE TABLE numbers AS SELECT * FROM range(5)']);
  await soon(() => output.stderr).toContain('until Ctrl-C');
  expect(await (await fetch(/http\S+/.exec(output.stderr)[0])).text()).toContain('<h3>numbers</h3>');
  child.kill('SIGINT');
  expect(await status).toBe(130);
});
