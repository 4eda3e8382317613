// Reattaching to, releasing and interrupting what runs.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { arraysOf } from '../support/sessions.mjs';
import { allOf, BareClient, ENDLESS, refusal, soon, startServer, valuesIn } from './clients.mjs';

const connect = async (...options) => new BareClient((await startServer(...options)).url);
const reattach = (client, operationId, lastResponseId) =>
  allOf(client.stream('ReattachExecute', { operationId, lastResponseId }));

/** It goes through the same connection, and so follows all that the client has sent before. */
const roundTrip = (client) => client.call('Config', { operation: { getIfSet: { keys: [] } } });

test('a new connection goes on after the last response that arrived', async () => {
  const { url } = await startServer();
  const first = new BareClient(url);
  const { operationId, call } = first.start('SELECT int(id) FROM range(300000)');
  const head = [];
  for await (const response of call) if (head.push(response) === 2) break;
  call.cancel();
  first.hangUp();
  const rest = await reattach(new BareClient(url, { sessionId: first.sessionId }), operationId, head[1].responseId);
  const values = valuesIn([...head, ...rest]);
  expect(values.length).toBe(300000);
  expect(values.every((value, i) => value === i)).toBe(true);
  expect(rest.at(-1).complete).toEqual({});
});

test('responses are kept until they are released', async () => {
  const client = await connect();
  const { operationId, call } = client.start('SELECT 7');
  const responses = await allOf(call);
  expect(await reattach(client, operationId)).toEqual(responses);
  await client.call('ReleaseExecute', { operationId, until: { text: responses[0].responseId } });
  await expect(reattach(client, operationId)).rejects.toMatchObject(refusal('POSITION_NOT_AVAILABLE'));
  expect(await reattach(client, operationId, responses[0].responseId)).toEqual(responses.slice(1));
  await client.call('ReleaseExecute', { operationId, all: {} });
  await expect(reattach(client, operationId)).rejects.toMatchObject(refusal('OPERATION_ABANDONED'));
  await expect(reattach(client, randomUUID())).rejects.toMatchObject(refusal('OPERATION_NOT_FOUND'));
});

test('a repeated request repeats no write', async () => {
  const { url, host } = await startServer({}, {}, 'CREATE TABLE t (a INT)');
  const client = new BareClient(url);
  const operationId = randomUUID();
  const insert = () => client.query('INSERT INTO t VALUES (1)', { operationId });
  await insert();
  await expect(insert()).rejects.toMatchObject(refusal('OPERATION_ALREADY_EXISTS'));
  await client.call('ReleaseExecute', { operationId, all: {} });
  await expect(insert()).rejects.toMatchObject(refusal('OPERATION_ABANDONED'));
  expect(await arraysOf(host, 'SELECT count(*) FROM t')).toEqual([[1]]);
});

test('an interrupt ends what it names, and only in its own session', async () => {
  const { url } = await startServer();
  const client = new BareClient(url);
  const [byId, byTag, rest] = [[], ['slow'], []].map((tags) => client.start(ENDLESS, { tags }));
  await roundTrip(client);
  expect((await new BareClient(url).call('Interrupt', { scope: 'ALL' })).operationIds).toBeUndefined();
  for (const [request, { operationId, call }] of [
    [{ scope: 'OPERATION', operationId: byId.operationId }, byId],
    [{ scope: 'TAG', tag: 'slow' }, byTag],
    [{ scope: 'ALL' }, rest],
  ]) {
    const cancelled = expect(allOf(call)).rejects.toMatchObject(refusal('OPERATION_CANCELED'));
    expect((await client.call('Interrupt', request)).operationIds).toEqual([operationId]);
    await cancelled;
  }
  expect(await client.query('SELECT 1')).toEqual([1]);
});

test('an operation that cannot be reattached ends with its call', async () => {
  const client = await connect();
  const { call, operationId } = client.start(ENDLESS, { options: [] });
  await roundTrip(client);
  call.cancel();
  const isGone = () => reattach(client, operationId, '99999').catch(({ details }) => details);
  await soon(isGone).toContain('OPERATION_ABANDONED');
});

test('a result is computed only a little ahead of its reader', async () => {
  const { url } = await startServer();
  const client = new BareClient(url);
  // A server that ran ahead would reach the failing row, and the operation would be over.
  const { call, operationId } = client.start(
    "SELECT if(id < 15000000, id, raise_error('reached')) FROM range(20000000)",
  );
  await once(call, 'readable');
  await new BareClient(url).query('SELECT max(xxhash64(id)) FROM range(20000000)');
  expect((await client.call('Interrupt', { scope: 'ALL' })).operationIds).toEqual([operationId]);
  const received = [];
  const readAll = async () => {
    for await (const { rows } of call) received.push(rows?.rowCount ?? 0);
  };
  await expect(readAll()).rejects.toMatchObject(refusal('OPERATION_CANCELED'));
  expect(received.reduce((sum, count) => sum + count, 0)).toBeLessThan(5_000_000);
});

test('unfinished operations are bounded, and those that were read whole make room', async () => {
  const client = await connect();
  for (let i = 0; i < 110; i++) await client.query('SELECT 1');
  const running = Array.from({ length: 100 }, () => client.start(ENDLESS));
  await roundTrip(client);
  await expect(client.query('SELECT 1')).rejects.toMatchObject(refusal('LIMIT_EXCEEDED.OPERATIONS'));
  for (const { operationId } of running) await client.call('ReleaseExecute', { operationId, all: {} });
  expect(await client.query('SELECT 1')).toEqual([1]);
});

test('closing the server ends what runs, and leaves the session open', async () => {
  const { url, host, close } = await startServer();
  const client = new BareClient(url);
  const ended = expect(client.query(ENDLESS)).rejects.toThrow();
  await roundTrip(client);
  await close();
  await ended;
  expect(await arraysOf(host, 'SELECT 1')).toEqual([[1]]);
});
