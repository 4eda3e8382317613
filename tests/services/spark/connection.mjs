import { expect, test } from 'vitest';
import { failure } from '../../api/frames.mjs';
import { arraysOf, openSession } from '../../support/sessions.mjs';
import { freshName } from './cluster.mjs';
import { startProxy } from './proxy.mjs';

test('a result that is cut again and again arrives whole', async () => {
  const proxy = await startProxy();
  const session = await openSession({ remote: proxy.url });
  let byteCount = 0;
  proxy.cutsResponse = ({ length }) => {
    byteCount += length;
    return byteCount > 700_000 * (proxy.cutCount + 1);
  };
  const ids = await arraysOf(session, 'SELECT id FROM range(0, 400000, 1, 8)');
  expect([ids.length, ids.every(([id], i) => id === i)]).toEqual([400_000, true]);
  expect(proxy.cutCount).toBeGreaterThan(2);
});

test.each(['request', 'response'])('a write whose %s is lost happens once', async (lost) => {
  const [proxy, table] = [await startProxy(), freshName()];
  const session = await openSession({ remote: proxy.url }, `CREATE TABLE ${table} (n INT) USING parquet`);
  let isSent = false;
  proxy.cutsRequest = (chunk) => {
    isSent ||= chunk.includes('INSERT');
    return lost === 'request' && isSent && proxy.cutCount === 0;
  };
  // Shorter chunks only acknowledge.
  proxy.cutsResponse = ({ length }) => lost === 'response' && isSent && length > 100 && proxy.cutCount === 0;
  await session.query(`INSERT INTO ${table} VALUES (1)`);
  expect([proxy.cutCount, await arraysOf(session, `SELECT * FROM ${table}`)]).toEqual([1, [[1]]]);
});

test('a connection that stays down fails the stream, and names the address', async () => {
  const proxy = await startProxy();
  const session = await openSession({ remote: proxy.url });
  const read = async () => {
    for await (const _ of session.stream('SELECT id FROM range(0, 3000000, 1, 30)')) proxy.stop();
  };
  await expect(read()).rejects.toMatchObject(failure('CONNECTION_FAILED', proxy.url.slice('sc://'.length)));
});
