// The Storage page in Debian's Chromium.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { entriesOf, openSession, temporaryFolder } from '../support/sessions.mjs';
import { ensureInstalled } from './processes.mjs';

const SETUP = [
  'CREATE TABLE readings AS SELECT id, id % 10 AS sensor FROM range(1000)',
  'CACHE TABLE high AS SELECT * FROM readings WHERE sensor > 5',
];

let browser;

beforeAll(async () => {
  ensureInstalled(['chromium'], ['chromium']);
  browser = await chromium.launch({
    executablePath: execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
    args: ['--disable-gpu', '--disable-quic', '--disable-background-networking'],
  });
});

afterAll(() => browser?.close());

const openPage = async (session, options) => openUrl((await session.serveUi()).url, options);

async function openUrl(url, options) {
  const page = await browser.newPage(options);
  const problems = [];
  onTestFinished(() => page.close());
  page.on('pageerror', (error) => problems.push(error));
  page.on('console', (message) => problems.push(message.text()));
  page.on('request', (request) => request.url().startsWith(new URL(url).origin) || problems.push(request.url()));
  await page.goto(url);
  return { page, problems };
}

const soon = (read) => expect.poll(read, { timeout: 20_000 });
const rowOf = (page, text) =>
  page.locator('.statement').filter({ has: page.locator('summary code', { hasText: text }) });
const marksOn = (page) => page.locator('.outcome').allTextContents();
const topOf = async (locator) => (await locator.boundingBox()).y;
const figureOf = (card, label) => card.locator(`dt:text-is("${label}") + dd`).innerText();
const selectedText = (page) => page.evaluate(() => getSelection().toString());

async function run(session, ...statements) {
  for (const sql of statements) await session.query(sql);
}

test('an entry shows its level, sizes, partitions and plan', async () => {
  const session = await openSession(
    {},
    "CACHE TABLE stored OPTIONS ('storageLevel' 'DISK_ONLY_2') AS SELECT id * 2 FROM range(0, 4000, 1, 4)",
    'CACHE LAZY TABLE partial AS SELECT id * 3 FROM range(0, 800000, 1, 8)',
    'SELECT * FROM partial LIMIT 1',
  );
  const { page, problems } = await openPage(session);
  const [stored, partial] = await page.locator('.entry').all();
  expect(await stored.innerText()).toMatch(/DISK_ONLY_2\s+2 copies\s+100% cached · 4 of 4 partitions\s+Rows\s+4,000/);
  expect(await stored.locator('.map .disk').count()).toBe(4);
  const { cached_partitions: cached } = (await entriesOf(session))[1];
  expect(cached).toBeLessThan(8);
  expect(await partial.getByRole('img').getAttribute('aria-label')).toBe(
    `Memory: ${cached}, Not cached: ${8 - cached}`,
  );
  await stored.getByText('Plan').click();
  expect(await stored.locator('.tree .tree').innerText()).toContain('Range');
  expect(problems).toEqual([]);
});

test('it marks hits, explains misses and gives advice as they happen, and keeps open what is open', async () => {
  const session = await openSession({}, ...SETUP, 'SELECT count(*) FROM readings WHERE sensor > 2');
  const { page, problems } = await openPage(session);
  await page.getByText('near miss').click();
  expect(await page.locator('[open] .note').innerText()).toMatch(/^high was not used\. .*sensor > 5/);
  expect(await page.locator('.advice').innerText()).toContain('UNCACHE TABLE high');

  await session.query('SELECT count(*) FROM readings WHERE sensor > 7');
  await page.getByText('hit · high').click();
  expect(await page.locator('[open] .node.good').innerText()).toMatch(/InMemoryTableScan high\s+cache hit/);
  expect(await page.locator('.statement[open]').count()).toBe(2);

  await session.query('CLEAR CACHE');
  await soon(() => page.locator('#entries').innerText()).toContain('Nothing is cached');
  expect(problems).toEqual([]);
});

test('names and SQL stay text', async () => {
  const markup = '"><img src=x onerror=alert(1)></script>';
  const session = await openSession({}, `CACHE TABLE \`${markup}\` AS SELECT id AS \`${markup}\` FROM range(3)`);
  const { page, problems } = await openPage(session);
  await session.query(`SELECT * FROM \`${markup}\``);
  await session.query(`SELECT raise_error('${markup}')`).catch(() => {});
  await soon(() => page.locator('.note.error').allTextContents()).toEqual([expect.stringContaining(markup)]);
  expect(await page.locator('summary code').nth(1).textContent()).toBe(`SELECT * FROM \`${markup}\``);
  expect(await page.locator('h3').innerText()).toBe(markup);
  expect(await page.locator('img').count()).toBe(0);
  expect(problems).toEqual([]);
});

test.each([
  ['light', 360, 'rgb(247, 245, 242)'],
  ['dark', 1400, 'rgb(20, 19, 18)'],
])('it follows a %s scheme and fits %d pixels', async (colorScheme, width, background) => {
  const session = await openSession({}, ...SETUP, `SELECT '${'long'.repeat(200)}', count(*) FROM high`);
  const { page } = await openPage(session, { colorScheme, viewport: { width, height: 800 } });
  for (const summary of await page.locator('summary').all()) await summary.click();
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe(background);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
});

test('an open plan keeps its place while the page changes above it, and goes only once it is closed', async () => {
  const session = await openSession({}, ...SETUP, 'SELECT max(id) FROM readings');
  const { page } = await openPage(session, { viewport: { width: 1200, height: 1200 } });
  const row = rowOf(page, 'max(id)');
  await row.locator('summary').click();
  const top = await topOf(row);

  await run(session, 'CLEAR CACHE');
  await page.getByText('Nothing is cached').waitFor();
  expect(Math.abs((await topOf(row)) - top)).toBeLessThanOrEqual(1);
  await run(session, ...Array.from({ length: 40 }, (_, i) => `SELECT ${i} AS n`));
  await rowOf(page, 'SELECT 39').waitFor();
  expect(Math.abs((await topOf(row)) - top)).toBeLessThanOrEqual(1);
  expect(await row.locator('.node').last().innerText()).toContain('readings');

  await page.keyboard.press('Enter');
  await page.keyboard.press('Shift+Tab');
  await row.waitFor({ state: 'detached' });
});

test('an open card keeps its place when it and the one beside it are uncached', async () => {
  const session = await openSession({}, ...['a', 'b', 'c'].map((name) => `CACHE TABLE ${name} AS SELECT '${name}'`));
  const { page } = await openPage(session);
  const summary = page.getByLabel('Plan of b');
  await summary.click();
  const place = await summary.boundingBox();
  await run(session, 'UNCACHE TABLE a', 'UNCACHE TABLE b');
  await soon(() => page.locator('.gone h3').allInnerTexts()).toEqual(['a', 'b']);
  expect(await summary.boundingBox()).toEqual(place);
  await summary.click();
  await soon(() => page.locator('h3').allInnerTexts()).toEqual(['c']);
});

test('selected advice stays what and where it is', async () => {
  const session = await openSession({}, ...SETUP, 'SELECT 1');
  const { page } = await openPage(session);
  const script = page.locator('.advice pre', { hasText: 'high' });
  await script.selectText();
  const top = await topOf(script);
  await run(session, 'CACHE TABLE other AS SELECT 2', 'SELECT * FROM high');
  await page.locator('.advice pre', { hasText: 'other' }).waitFor();
  await page.locator('.advice .gone').waitFor();
  expect(await selectedText(page)).toBe('UNCACHE TABLE high;');
  expect(Math.abs((await topOf(script)) - top)).toBeLessThanOrEqual(1);
});

test('Pause holds the whole page still', async () => {
  const session = await openSession();
  const { page } = await openPage(session);
  await page.getByRole('button', { name: 'Pause' }).press('Enter');
  await run(session, 'SELECT 1');
  await page.waitForResponse(/content/);
  await page.waitForRequest(/content/);
  expect(await page.getByRole('status').innerText()).toBe('Paused');
  expect(await marksOn(page)).toEqual([]);
  await page.keyboard.press('Enter');
  await soon(() => marksOn(page)).toEqual(['no cache']);
});

test('the status is in view at the end of the page, and tells a suspended process from one that has ended', async () => {
  const program = `import { Session } from '${new URL('../../dist/index.js', import.meta.url)}';
    const session = await Session.open();
    for (let i = 0; i < 30; i++) await session.query('SELECT 1');
    console.log((await session.serveUi()).url);`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', program]);
  onTestFinished(() => child.kill('SIGKILL'));
  const [url] = await once(child.stdout, 'data');
  const { page } = await openUrl(String(url).trim());
  const status = page.getByRole('status');
  await page.locator('.statement').last().scrollIntoViewIfNeeded();
  expect(await page.evaluate(() => scrollY)).toBeGreaterThan(500);
  for (const [signal, text] of [
    ['SIGSTOP', 'Not responding'],
    ['SIGCONT', 'Live'],
    ['SIGTERM', 'Disconnected'],
  ]) {
    child.kill(signal);
    await soon(() => status.innerText()).toBe(text);
  }
  expect(await topOf(status)).toBeGreaterThan(0);
});

test('it lists failures, writes, failed fills, the text of session.sql and what is still running', async () => {
  const session = await openSession({}, SETUP[0], 'CACHE LAZY TABLE ratios AS SELECT id, id / sensor FROM readings');
  for (const sql of ['SELEC 1', 'SELECT nothing', 'SELECT 1 / 0']) await session.query(sql).catch(() => {});
  await run(session, 'INSERT INTO readings VALUES (1, 1), (2, 2)', 'SELECT id FROM ratios');
  await session.sql('SELECT 6 * 7').collect();
  const stream = session.stream('SELECT * FROM range(1000000000000)');
  await stream.next();
  const { page } = await openPage(session);
  expect(await marksOn(page)).toEqual([
    'running',
    'no cache',
    'fill failed · ratios',
    '',
    'failed',
    'failed',
    'failed',
    '',
    '',
  ]);
  expect(await page.locator('summary code').nth(1).innerText()).toBe('SELECT 6 * 7');
  expect(await rowOf(page, 'INSERT').locator('.rows').innerText()).toBe('2 rows');
  expect(await rowOf(page, 'nothing').locator('.note').textContent()).toContain('UNRESOLVED_COLUMN');
  expect(await rowOf(page, 'id FROM ratios').locator('.note').textContent()).toContain('DIVIDE_BY_ZERO');
  expect(await page.locator('.share').innerText()).toMatch(/^Filling it failed · \[DIVIDE_BY_ZERO]/);
  await stream.return();
  await soon(async () => (await marksOn(page))[0]).toBe('no cache');
});

test('tables of one name are told apart by their databases', async () => {
  const session = await openSession({}, 'CREATE DATABASE eu', 'CREATE DATABASE us');
  for (const name of ['eu.sales', 'us.sales', 'sales'])
    await run(session, `CREATE TABLE ${name} AS SELECT 1 AS n`, `CACHE TABLE ${name}`);
  await run(session, 'SELECT * FROM us.sales');
  const { page } = await openPage(session);
  expect(await page.locator('h3').allInnerTexts()).toEqual(['eu.sales', 'us.sales', 'default.sales']);
  expect((await marksOn(page))[0]).toBe('hit · us.sales');
});

test('the keyboard copies both steps of advice, and the second stays until it has been run', async () => {
  const session = await openSession(
    { memory: '2MB' },
    "CACHE TABLE big OPTIONS ('storageLevel' 'MEMORY_ONLY') AS SELECT id * 7 AS n FROM range(2000000)",
    'SELECT sum(n) FROM big',
  );
  const { page } = await openPage(session, { permissions: ['clipboard-read', 'clipboard-write'] });
  for (const key of ['Tab', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  await page.getByRole('button', { name: 'Copied' }).waitFor();
  const steps = (await page.evaluate(() => navigator.clipboard.readText())).split('\n');
  expect(steps).toEqual(['UNCACHE TABLE big;', "CACHE TABLE big OPTIONS ('storageLevel' 'MEMORY_AND_DISK_SER');"]);

  const advised = () => page.locator('.advice li:not(.gone) pre').allInnerTexts();
  await run(session, steps[0]);
  await soon(advised).toEqual([steps[1]]);
  await run(session, steps[1]);
  await soon(advised).toEqual([]);
});

test('at 390 pixels nothing in a plan is clipped', async () => {
  const session = await openSession(
    {},
    SETUP[0],
    'CREATE TABLE sensors_with_a_rather_long_name AS SELECT id AS sensor, string(id) AS label FROM range(10)',
    'SELECT label, sum(id) FROM readings JOIN sensors_with_a_rather_long_name USING (sensor) GROUP BY 1 ORDER BY 2',
  );
  const { page } = await openPage(session, { viewport: { width: 390, height: 800 } });
  await page.locator('summary').first().press('Enter');
  expect(await page.locator('[open] .tree').first().innerText()).toContain('default.sensors_with_a_rather_long_name');
  const isClipped = (element) =>
    element.getBoundingClientRect().right > 390 || element.scrollWidth > element.offsetWidth;
  for (const part of await page.locator('[open] .tree, [open] .node, [open] .node *').all())
    expect(await part.evaluate(isClipped)).toBe(false);
});

test("a lazy entry's first read is no hit, an empty table is complete, and totals outlast UNCACHE", async () => {
  const session = await openSession(
    {},
    'CACHE LAZY TABLE doubled AS SELECT id * 2 FROM range(10)',
    'CREATE TABLE nothing (n INT)',
    'CACHE TABLE nothing',
    'SELECT * FROM doubled',
    'SELECT * FROM doubled',
  );
  const { page } = await openPage(session);
  const [lazy, empty] = await page.locator('.entry').all();
  expect((await marksOn(page)).slice(0, 2)).toEqual(['hit · doubled', 'filled · doubled']);
  expect(await figureOf(lazy, 'Hits')).toBe('1');
  expect(await empty.locator('.share').innerText()).toBe('100% cached · empty');

  const totals = await page.locator('.overview dl').innerText();
  await run(session, 'UNCACHE TABLE doubled');
  await soon(() => page.locator('.entry').count()).toBe(1);
  expect(await page.locator('.overview dl').innerText()).toBe(totals);
});

test('a card says that its table or folder has changed, and then shows the refresh and its cost', async () => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, 'a.json'), '{"n": 1}\n');
  const session = await openSession({}, ...SETUP);
  const frame = session.read.json(folder).cache();
  await frame.count();
  const { page } = await openPage(session);
  const shares = () => page.locator('.share b').allInnerTexts();
  expect(await shares()).toEqual(['100%', '100%']);

  await run(session, 'INSERT INTO readings VALUES (1000, 9)');
  writeFileSync(join(folder, 'b.json'), '{"n": 2}\n');
  await soon(shares).toEqual(['Out of date', 'Out of date']);
  await frame.count();
  await run(session, 'SELECT * FROM high');
  await soon(shares).toEqual(['100%', '100%']);
  const card = page.locator('.entry').first();
  expect(await figureOf(card, 'Refreshes')).toBe('1');
  expect(await figureOf(card, 'Refresh time')).toMatch(/^[\d.]+ m?s$/);
  expect((await marksOn(page))[0]).toBe('refreshed · high');
});

test('an entry on a snapshot is out of date only if the snapshot will be taken anew', async () => {
  const session = await openSession(
    {},
    SETUP[0],
    'CACHE TABLE drawn AS SELECT rand() AS n FROM readings',
    'CACHE TABLE on_drawn AS SELECT sum(n) FROM drawn',
    "CACHE TABLE frozen OPTIONS ('refresh' 'manual') AS SELECT id FROM readings",
    'CACHE TABLE on_frozen AS SELECT sum(id) FROM frozen',
    'INSERT INTO readings VALUES (1000, 9)',
  );
  const { page } = await openPage(session);
  await soon(() => page.locator('.share b').allInnerTexts()).toEqual([
    'Out of date',
    'Out of date',
    'Behind its sources',
    '100%',
  ]);
});

test('off-heap blocks count against their own budget', async () => {
  const session = await openSession(
    { memory: '16MB', settings: { 'spark.memory.offHeap.size': '64MB' } },
    "CACHE TABLE noise OPTIONS ('storageLevel' 'OFF_HEAP') AS SELECT xxhash64(id) FROM range(2500000)",
  );
  const { page } = await openPage(session);
  expect(await page.locator('.used').innerText()).toMatch(/^[\d.]+ (B|KiB) of 16.0 MiB$/);
  expect(await page.locator('#off-heap').innerText()).toMatch(/^Off-heap (19|2\d)\.\d MiB of 64.0 MiB/);
});

test('a plan that is cut short still shows its hit', async () => {
  const branches = Array.from({ length: 130 }, (_, i) => `SELECT id FROM range(${i + 1})`);
  const session = await openSession({}, ...SETUP, [...branches, 'SELECT id FROM high'].join(' UNION ALL '));
  const { page } = await openPage(session);
  await page.getByText('hit · high').click();
  expect(await page.locator('[open] .tree').first().innerText()).toMatch(
    /EXPLAIN shows the rest\s+InMemoryTableScan high cache hit/,
  );
});
