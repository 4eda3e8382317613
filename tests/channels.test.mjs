// What a program hears on `node:diagnostics_channel`.
import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { expect, onTestFinished, test } from 'vitest';
import { entriesOf, openSession } from './support/sessions.mjs';

const CHANNELS = ['statement:start', 'statement:end', 'cache:hit', 'cache:miss', 'cache:fill', 'cache:refresh'];
const SETUP = [
  'CREATE TABLE readings AS SELECT id, id % 10 AS sensor FROM range(1000)',
  'CACHE TABLE high AS SELECT * FROM readings WHERE sensor > 5',
];

const requests = new AsyncLocalStorage();

/** The messages from now on, each with the last word of its channel's name as `on`. */
function listen() {
  const messages = [];
  for (const name of CHANNELS) {
    const listener = (message) => messages.push({ on: name.split(':')[1], request: requests.getStore(), ...message });
    subscribe(`hearth:${name}`, listener);
    onTestFinished(() => unsubscribe(`hearth:${name}`, listener));
  }
  return messages;
}

const endsAmong = (messages) => messages.filter(({ on }) => on === 'end');

test('a hit, a miss and a refresh come between the start and the end of their statement', async () => {
  const session = await openSession({}, ...SETUP);
  const messages = listen();
  const sql = 'SELECT count(*) FROM readings WHERE sensor > 7';
  await session.query(sql);
  const { statementId, startedAt } = messages[0];
  expect(Math.abs(Date.now() - startedAt)).toBeLessThan(60_000);
  expect(messages.splice(0)).toMatchObject([
    { on: 'start', sql, description: undefined },
    { on: 'hit', statementId, entry: 'high' },
    { on: 'end', statementId, sql, status: 'finished', rowCount: 1, metrics: { cacheRows: 400 }, error: undefined },
  ]);

  await session.query('SELECT count(*) FROM readings WHERE sensor > 2');
  expect(messages.splice(0)).toMatchObject([
    { on: 'start' },
    { on: 'miss', entry: 'high', reason: expect.stringContaining('sensor > 5'), isNearMiss: true },
    { on: 'end' },
  ]);

  await session.insert('readings', [{ id: 1000, sensor: 9 }]);
  await session.query('SELECT * FROM high');
  expect(messages).toMatchObject([
    { on: 'start', sql: undefined, description: 'Insert into readings' },
    { on: 'end', rowCount: undefined, metrics: { insertedRows: 1 } },
    { on: 'start' },
    { on: 'refresh', entry: 'high', statementId: messages[2].statementId, error: undefined },
    { on: 'hit' },
    { on: 'end', rowCount: 401 },
  ]);
  expect(messages[3].elapsedMs).toBeGreaterThan(0);
});

test('the read that fills a lazy entry is no hit, and a fill that fails says why', async () => {
  const session = await openSession(
    {},
    SETUP[0],
    'CACHE LAZY TABLE doubled AS SELECT id * 2 AS n FROM range(10)',
    'CACHE LAZY TABLE ratios AS SELECT id, id / sensor AS ratio FROM readings',
  );
  const messages = listen();
  await session.query('SELECT * FROM doubled');
  expect(messages.splice(0).slice(1, -1)).toMatchObject([
    { on: 'fill', entry: 'doubled', partitionCount: 1 },
    { on: 'miss', entry: 'doubled' },
  ]);
  await session.query('SELECT id FROM ratios');
  expect(messages).toMatchObject([
    { on: 'start' },
    { on: 'fill', entry: 'ratios', error: { condition: 'DIVIDE_BY_ZERO' } },
    { on: 'miss', reason: 'Filling it failed.' },
    { on: 'end', status: 'finished', rowCount: 1000 },
  ]);
  expect(await entriesOf(session)).toMatchObject([{ hits: 0 }, { hits: 0 }]);
});

test('a refresh in the background belongs to no statement', async () => {
  const rows = 'SELECT id, id AS a, id AS b, id AS c, id AS d FROM range(250000)';
  const session = await openSession({}, `CREATE TABLE t AS ${rows}`, 'CACHE TABLE t', `INSERT OVERWRITE t ${rows}`);
  const messages = listen();
  await session.query('SELECT max(a) FROM t');
  await expect.poll(() => messages.length, { timeout: 60_000 }).toBe(4);
  expect(messages.slice(1)).toMatchObject([
    { on: 'miss', reason: expect.stringContaining('in the background') },
    { on: 'end' },
    { on: 'refresh', entry: 't', statementId: undefined },
  ]);
});

test('every statement ends once, however it ends', async () => {
  const session = await openSession();
  const messages = listen();
  const endless = 'SELECT * FROM range(1000000000000)';
  for (const sql of ['SELEC 1', 'SELECT nothing', 'SELECT 1 / 0']) await session.query(sql).catch(() => {});
  await session.query('SELECT 1', { signal: AbortSignal.abort() }).catch(() => {});
  for await (const _ of session.stream(endless)) break;
  await session.stream(endless).next();
  await session.close();
  expect(endsAmong(messages).map(({ status, error }) => `${status} ${error?.condition.split('.')[0]}`)).toEqual([
    'failed PARSE_SYNTAX_ERROR',
    'failed UNRESOLVED_COLUMN',
    'failed DIVIDE_BY_ZERO',
    'cancelled QUERY_CANCELLED',
    'finished undefined',
    'cancelled QUERY_CANCELLED',
  ]);
  expect(messages).toHaveLength(12);
});

test("messages come in their caller's async context, also when statements overlap", async () => {
  const session = await openSession({}, ...SETUP, 'INSERT INTO readings VALUES (1000, 9)');
  const messages = listen();
  await Promise.all([1, 2, 3].map((n) => requests.run(n, () => session.query(`SELECT ${n}, count(*) FROM high`))));
  const requestOf = new Map(endsAmong(messages).map(({ statementId, sql }) => [statementId, Number(sql[7])]));
  expect(messages.map(({ request }) => request)).toEqual(messages.map(({ statementId }) => requestOf.get(statementId)));
  expect(messages.filter(({ on }) => on === 'refresh')).toHaveLength(1);
});

test("DataFrames are described, and Hearth's own work is not published", async () => {
  const session = await openSession({}, ...SETUP);
  const messages = listen();
  await session.sql('SELECT 1').collect();
  await session.sql('SELECT 2').count();
  expect(() => session.sql('SELEC 3')).toThrow();
  await session.table('readings').schema();
  await session.table('readings').write.saveAsTable('copy');
  expect(endsAmong(messages)).toMatchObject([
    { sql: 'SELECT 1', description: undefined },
    { sql: 'SELECT 2', description: 'DataFrame' },
    { sql: 'SELEC 3', status: 'failed' },
    { sql: undefined, description: 'Write to copy of a DataFrame from readings' },
  ]);
});

test("a server's clients are heard, and listed on its page", async () => {
  const host = await openSession();
  const client = await openSession({ remote: (await host.serve({ port: 0 })).url, threads: undefined });
  const messages = listen();
  for (const sql of ['SELECT 6 * 7', 'SELEC 1', 'SELECT nothing']) await client.query(sql).catch(() => {});
  expect(endsAmong(messages)).toMatchObject([
    { sql: 'SELECT 6 * 7', rowCount: 1 },
    { sql: 'SELEC 1', status: 'failed' },
    { sql: 'SELECT nothing', status: 'failed' },
  ]);
  expect(await (await fetch((await host.serveUi()).url)).text()).toContain('SELECT 6 * 7');
  await client.close();
});

test('secrets are masked, and the values of parameters are left out', async () => {
  const session = await openSession(
    {},
    "CACHE TABLE one AS SELECT string(id) AS url FROM range(3) WHERE string(id) > 'a://ann:hunter2@db'",
  );
  const messages = listen();
  await session.query('SET my.api_key = hunter2');
  await session.conf.set('my.api_key', 'hunter2');
  await session.query('SELECT ?', { params: ['hunter2'] });
  await session.query('SELECT id FROM range(3)');
  await session.query("SELECT int('a://ann:hunter2@db')").catch(() => {});
  await session.query("SELECT * FROM t WITH ('fs.s3a.secret.key' = 'hunter2").catch(() => {});
  expect(endsAmong(messages)).toHaveLength(6);
  expect(JSON.stringify(messages)).not.toContain('hunter2');
});
