// The Storage page in Debian's Chromium.
import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { entriesOf, openSession } from '../support/sessions.mjs';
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

async function openPage(session, options) {
  const [{ url }, page] = [await session.serveUi(), await browser.newPage(options)];
  const problems = [];
  onTestFinished(() => page.close());
  page.on('pageerror', (error) => problems.push(error));
  page.on('console', (message) => problems.push(message.text()));
  page.on('request', (request) => request.url().startsWith(new URL(url).origin) || problems.push(request.url()));
  await page.goto(url);
  return { page, problems };
}

const soon = (read) => expect.poll(read, { timeout: 20_000 });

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
  expect(await page.locator('.reason').innerText()).toMatch(/^high was not used\. .*sensor > 5/);
  expect(await page.locator('.advice').innerText()).toContain('UNCACHE TABLE high');

  await session.query('SELECT count(*) FROM readings WHERE sensor > 7');
  await page.getByText('hit · high').click();
  expect(await page.locator('.node.hit').innerText()).toMatch(/InMemoryTableScan high\s+cache hit/);
  expect(await page.locator('.query[open]').count()).toBe(2);

  await session.query('CLEAR CACHE');
  await soon(() => page.locator('#entries').innerText()).toContain('Nothing is cached');
  expect(problems).toEqual([]);
  await session.close();
  await soon(() => page.getByRole('status').innerText()).toBe('Disconnected');
});

test('names and SQL stay text', async () => {
  const markup = '"><img src=x onerror=alert(1)></script>';
  const session = await openSession({}, `CACHE TABLE \`${markup}\` AS SELECT id AS \`${markup}\` FROM range(3)`);
  const { page, problems } = await openPage(session);
  await session.query(`SELECT * FROM \`${markup}\``);
  await soon(() => page.locator('.query summary code').allTextContents()).toEqual([`SELECT * FROM \`${markup}\``]);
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
