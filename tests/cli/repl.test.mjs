// The REPL, in tmux.
import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import stringWidth from 'string-width';
import { beforeAll, describe, expect, test } from 'vitest';
import { ensureInstalled } from '../services/processes.mjs';
import { openTerminal } from './terminal.mjs';

beforeAll(() => ensureInstalled(['tmux'], ['tmux']), 600_000);

const tableLines = (text) => text.match(/^[│╭├╰].*/gm);

test("a string in double quotes that is a column's name is pointed out", async () => {
  const terminal = await openTerminal({ columns: 160 });
  writeFileSync(join(terminal.folder, 'films.csv'), 'Major Genre,IMDB Rating\nDrama,7.5\n');
  const hint = (name) => `"${name}" is a string. For the column, write \`${name}\`.`;
  expect(await terminal.run(`SELECT "Major Genre" FROM 'films.csv';`)).toContain(hint('Major Genre'));
  expect(await terminal.run(`SELECT 1 FROM 'films.csv' WHERE "imdb rating" > 7;`)).toContain(hint('imdb rating'));
  expect(await terminal.run('WITH c AS (SELECT 1 AS total) SELECT * FROM c ORDER BY "total";')).toContain(
    hint('total'),
  );
  await terminal.run("CREATE TABLE films AS FROM 'films.csv';");
  expect(await terminal.run(`DELETE FROM films WHERE "Major Genre" = 'Drama';`)).toContain(hint('Major Genre'));
  await terminal.run(`SELECT 'Major Genre', "kind" AS kind FROM films WHERE \`Major Genre\` = "Drama";`);
  expect(terminal.text().match(/is a string/g)).toHaveLength(4);
});

describe('editing', () => {
  test('a statement spans lines, and comes back whole for editing', async () => {
    const terminal = await openTerminal();
    expect(await terminal.run("SELECT 1 + 1,\r'a;\rb';")).toMatch(/ 2 │ a;\\nb/);
    terminal.press('Up', 'Up', 'Up', 'C-e', 'Left', 'BSpace');
    expect(await terminal.run('40')).toMatch(/SELECT 1 \+ 40,\n +· 'a;[\s\S]* 41 │/);
  });

  test('a paste taller than the screen keeps its tabs, and runs on Enter', async () => {
    const terminal = await openTerminal({ rows: 10 });
    const sums = Array.from({ length: 30 }, (_, i) => `\t+ ${i}\n`).join('');
    terminal.paste(`.mode csv\nSELECT\t0\n${sums}AS total;\nSELECT length('\t') AS tabs;\n`);
    await terminal.shows('AS tabs');
    terminal.press('Enter');
    await terminal.shows(/total\n435\n.*\ntabs\n1\n/);
    expect(terminal.text().match(/\+ 17$/gm)).toHaveLength(1);
  });

  test('wide characters wrap and delete whole', async () => {
    const terminal = await openTerminal({ columns: 30 });
    terminal.type(`SELECT length('${'語'.repeat(20)}😀`);
    await terminal.shows('😀');
    terminal.press('BSpace', 'Left', 'Left');
    await terminal.shows(/語$/);
    terminal.press('End');
    expect(await terminal.run("') n;")).toMatch(/ 20 │/);
    expect(terminal.text().match(/語/g)).toHaveLength(20);
  });

  test('Tab completes commands, keywords, tables, columns, functions and paths', async () => {
    const terminal = await openTerminal();
    mkdirSync(join(terminal.folder, 'data'));
    writeFileSync(join(terminal.folder, 'data', 'trips.csv'), 'distance\n1\n');
    await terminal.run('CREATE TABLE orders (customer_id INT, customer_name STRING, `unit price` INT);');
    for (const [typed, completed] of [
      ['.summ', '.summarize'],
      ['SELE', 'SELECT'],
      ['SELECT * FROM ord', 'SELECT * FROM orders'],
      ['select * from orders o where o.un', 'select * from orders o where o.`unit price`'],
      ['select regexp_rep', 'select regexp_replace('],
      ["select * from 'data/t", "select * from 'data/trips.csv"],
      ["from 'data/trips.csv' where dista", "from 'data/trips.csv' where distance"],
      ['.read da', '.read data/'],
    ]) {
      terminal.type(`${typed}\t`);
      await terminal.shows(`hearth> ${completed}`);
      terminal.press('C-u');
    }
    terminal.type('select cust\t');
    await terminal.shows(/select customer_\n +customer_id +customer_name$/);
    terminal.press('Tab', 'Tab', 'Enter');
    await terminal.shows(/select customer_name$/);
  });

  test('history lasts, can be searched, and keeps no secrets', async () => {
    const first = await openTerminal();
    await first.run("SELECT 'needle' AS\rfound;");
    await first.run('SET spark.hadoop.fs.s3a.secret.key = `hunter; 2`;');
    const path = join(first.folder, 'history');
    expect(readFileSync(path, 'utf8')).toContain('secret.key = ***;');
    expect(statSync(path).mode & 0o777).toBe(0o600);
    const second = await openTerminal({ folder: first.folder });
    second.type('\x12NEED');
    await second.shows(/needle' AS\n.*found;\nsearch: NEED$/);
    second.press('Enter');
    await second.shows('│ needle │');
  });

  test('syntax has colours unless NO_COLOR is set', async () => {
    const [coloured, plain] = [await openTerminal(), await openTerminal({ env: { NO_COLOR: '1' } })];
    for (const terminal of [coloured, plain]) await terminal.run("SELECT 'x';");
    expect(coloured.text('-e')).toMatch(/\[34m\S*SELECT\S* \S*\[32m\S*'x'/);
    expect(plain.text('-e')).not.toContain('\x1b');
  });

  test('a terminal without cursor movement gets plain prompts', async () => {
    const terminal = await openTerminal({ env: { TERM: 'dumb' } });
    expect(await terminal.run('SELECT 6 * 7;')).toMatch(/ 42 │/);
  });
});

describe('results', () => {
  test('columns align around wide characters, and control characters are spelled out', async () => {
    const terminal = await openTerminal();
    await terminal.run("CREATE TEMP VIEW t AS VALUES ('日本語'), ('😀'), (char(27) || '[2J'), ('NULL'), (NULL);");
    const output = await terminal.run('TABLE t;');
    expect(new Set(tableLines(output).map((line) => stringWidth(line))).size).toBe(1);
    expect(output).toMatch(/│ \\x1b\[2J │\n│ 'NULL' +│\n│ NULL +│/);
    await terminal.run('.mode csv');
    expect(await terminal.run('TABLE t;')).toContain('\\x1b[2J');
    expect(await terminal.run('SELECT int(col1) FROM t WHERE col1 LIKE "%2J";')).toContain('\\x1b[2J');
  });

  test('a long result shows its ends and its size', async () => {
    const terminal = await openTerminal({ rows: 20 });
    const output = await terminal.run('SELECT * FROM range(100000);');
    expect(output).toMatch(/ 4 │\n│ +· │\n│ +99995 │[\s\S]*99999 │\n.*\n100,000 rows \(10 shown\) · \d/);
    await terminal.run('.maxrows all');
    await terminal.run('.timer off');
    expect(await terminal.run('SELECT * FROM range(50);')).toMatch(/ 25 │[\s\S]*\n50 rows\n/);
  });

  test('a wide result fits, without clipping numbers; block mode shows all of it', async () => {
    const terminal = await openTerminal({ columns: 60 });
    const texts = Array.from({ length: 9 }, (_, i) => `repeat('w', 30) c${i}`);
    await terminal.run(`CREATE TEMP VIEW t AS SELECT 1234567890123456789 n, ${texts.join(', ')};`);
    const output = await terminal.run('TABLE t;');
    expect(tableLines(output).every((line) => line.length <= 60 && /[│╮┤╯]$/.test(line))).toBe(true);
    expect(output).toMatch(/1234567890123456789[\s\S]*10 columns \(3 shown/);
    await terminal.run('.mode block');
    expect(await terminal.run('TABLE t;')).toMatch(/row 1 ─+\nn {2}│ 1234567890123456789\n(c\d │ w{30}\n){9}/);
  });

  test('the footer names caches, explains a near miss and advises once', async () => {
    const terminal = await openTerminal({ columns: 160 });
    await terminal.run('CREATE TABLE t AS SELECT id, id % 10 AS digit FROM range(1000);');
    await terminal.run('CACHE TABLE high AS SELECT * FROM t WHERE digit > 5;');
    expect(await terminal.run('SELECT count(*) FROM t WHERE digit > 7;')).toMatch(/1 row · .* · from cache high/);
    expect(await terminal.run('SELECT count(*) FROM t WHERE digit > 2;')).toMatch(/high was not used\. .*digit > 5/);
    expect(await terminal.run('.cache')).toMatch(/high +│ MEMORY_AND_DISK │ +1\/1 │ +400 │/);
    await terminal.run('CREATE TABLE u AS SELECT id FROM range(100000);');
    for (let i = 0; i < 4; i++)
      await terminal.run('SELECT count(*) FROM u a JOIN u b ON md5(string(a.id)) = string(b.id);');
    expect(terminal.text().match(/A cache would have saved/g)).toHaveLength(1);
  });

  test('.help, .tables, .schema and .ui describe the session', async () => {
    const terminal = await openTerminal();
    await terminal.run('CREATE TABLE t (price DECIMAL(8, 2));');
    expect(await terminal.run('.help')).toMatch(/\.summarize TABLE[\s\S]*Ctrl-R/);
    expect(await terminal.run('.tables')).toMatch(/│ t +│ table │/);
    expect(await terminal.run('.schema')).toMatch(/│ t +│ price +│ decimal\(8,2\)/);
    expect((await fetch(/http\S+/.exec(await terminal.run('.ui'))[0])).status).toBe(200);
    expect(await terminal.run('.read')).toContain('Usage: .read FILE');
  });
});

describe('stopping', () => {
  test.each(['', 'CACHE TABLE slow AS '])('Ctrl-C cancels %sSELECT and keeps the session', async (prefix) => {
    const terminal = await openTerminal();
    await terminal.run('CREATE TEMP VIEW kept AS SELECT 42 AS n;');
    terminal.type(`${prefix}SELECT sum(hash(id)) FROM range(100000000000); DROP VIEW kept;\r`);
    await terminal.shows(/━.* · Ctrl-C cancels$/);
    terminal.press('C-c');
    await terminal.shows(/;\nCancelled\.\nhearth>$/);
    expect(await terminal.run('TABLE kept;')).toMatch(/ 42 │/);
  });

  test('Ctrl-C drops what is typed, and Ctrl-D leaves', async () => {
    const terminal = await openTerminal();
    terminal.type("SELECT 'open\r\x03");
    await terminal.shows(/\^C\nhearth>$/);
    terminal.press('C-d');
    await terminal.shows(/hearth>\nstatus 0$/);
  });

  test('leaving warns of unsaved tables, but not after .save', async () => {
    const terminal = await openTerminal();
    await terminal.run('CREATE TABLE results AS SELECT 1 AS a;');
    expect(await terminal.run('exit')).toContain('leaving loses results');
    await terminal.run('.save kept');
    await terminal.run('TABLE results;');
    terminal.press('C-d');
    await terminal.shows(/hearth>\nstatus 0$/);
  });

  test('a second Ctrl-D leaves unsaved tables', async () => {
    const terminal = await openTerminal();
    await terminal.run('CREATE TABLE results (a INT);');
    terminal.press('C-d', 'C-d');
    await terminal.shows(/leave anyway\.\nhearth>\nstatus 0$/);
  });
});
