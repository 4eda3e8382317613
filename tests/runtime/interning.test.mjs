// Plans and types must hold V8's own copies of their strings. src/core/interning.ts says what goes wrong otherwise.
import { setFlagsFromString } from 'node:v8';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Catalog } from '../../src/catalog/catalog.ts';
import { internStrings } from '../../src/core/interning.ts';
import { parseDataType } from '../../src/parser/parse.ts';
import { openSession, temporaryFolder } from '../support/sessions.mjs';

setFlagsFromString('--allow-natives-syntax');
const isInterned = new Function('text', 'return %IsInternalizedString(text)');

const stringsIn = (data) => (typeof data === 'string' ? [data] : Object.values(data ?? {}).flatMap(stringsIn));
const uninternedIn = (data) => stringsIn(data).filter((text) => !isInterned(text));

test('a message keeps its values, and holds only interned strings afterwards', () => {
  const sent = {
    steps: [{ kind: 'Project', names: ['__proto__', '', 'é'.repeat(100)] }],
    rows: Int32Array.of(1, 2),
    limit: 3n,
    none: null,
  };
  const received = structuredClone(sent);
  expect(uninternedIn(received)).toContain('Project');
  expect(internStrings(received)).toEqual(sent);
  expect(uninternedIn(received)).toEqual([]);
});

test('a deep plan whose parts are shared is walked once', () => {
  const leaf = structuredClone({ kind: 'Column' });
  let plan = leaf;
  for (let depth = 0; depth < 100_000; depth++) plan = { inputs: [plan, plan] };
  internStrings(plan);
  expect(uninternedIn(leaf)).toEqual([]);
});

test('the units of a parsed interval type are interned', () => {
  expect(uninternedIn(parseDataType('INTERVAL HOUR TO SECOND'))).toEqual([]);
});

test('the types of a stored table are interned when its store opens again', async () => {
  const path = temporaryFolder();
  const first = await openSession({ path }, 'CREATE TABLE waits (since TIMESTAMP_NTZ, length INTERVAL DAY TO SECOND)');
  await first.close();
  const catalog = await Catalog.open(path, () => 'UTC');
  onTestFinished(() => catalog.close());
  const tables = [...catalog.snapshot.named.values()];
  expect(stringsIn(tables)).toContain('dayTimeInterval');
  expect(uninternedIn(tables)).toEqual([]);
});

test('a worker runs a job only once its strings are interned', async () => {
  const parentPort = { on: vi.fn(), postMessage: vi.fn() };
  const runJob = vi.fn(async () => {});
  vi.doMock('node:worker_threads', () => ({ parentPort, workerData: {} }));
  vi.doMock('../../src/runtime/scheduler/jobs.ts', () => ({ runJob }));
  await import('../../src/runtime/scheduler/worker.ts');
  const [[, receive]] = parentPort.on.mock.calls;
  receive(structuredClone({ kind: 'task', task: { sink: { input: [{ type: { kind: 'int' } }] } } }));
  const [[job]] = runJob.mock.calls;
  expect(stringsIn(job)).toEqual(['task', 'int']);
  expect(uninternedIn(job)).toEqual([]);
});
