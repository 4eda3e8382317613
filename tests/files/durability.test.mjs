import { fstatSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { arraysOf, openSession } from '../support/sessions.mjs';
import { patchFs, systemError } from './patched-fs.mjs';
import { test } from './workspace.mjs';

/** Calls `onFlush` with the path and the flags with which each flushed descriptor was opened. */
function watchFlushes(onFlush) {
  const opened = new Map();
  patchFs('openSync', (original, path, flags, mode) => {
    const descriptor = original(path, flags, mode);
    opened.set(descriptor, { path, flags, descriptor });
    return descriptor;
  });
  patchFs('fsyncSync', (_, descriptor) => onFlush(opened.get(descriptor)));
}

test('every folder that gains a name is flushed', async ({ w }) => {
  const flushed = [];
  watchFlushes(({ path }) => flushed.push(path));
  await w.query("COPY (SELECT 1 v, 2 y, 3 m) TO '~/new/t' (partitionBy 'y, m')");
  await openSession({ path: w.path('store') }, 'CREATE TABLE t AS SELECT 1');
  const folders = ['.', 'new', 'new/t', 'new/t/y=2', 'new/t/y=2/m=3', 'store', 'store/tables'];
  expect(flushed).toEqual(expect.arrayContaining(folders.map(w.path)));
});

test('old files are gone for good before their mask is', async ({ w }) => {
  const overwrite = "COPY (SELECT 1 v, 2 y) TO '~/t' (partitionBy 'y', mode 'overwrite')";
  await w.query(overwrite);
  const steps = [];
  watchFlushes(({ path }) => steps.push(`flush ${basename(path)}`));
  patchFs('rmSync', (original, path, options) => {
    steps.push(`remove ${basename(path)}`);
    return original(path, options);
  });
  await w.query(overwrite);
  expect(steps.join(', ')).toMatch(/remove part-.*flush y=2.*remove _hearth-mask/);
});

test("writes work by Windows' rules for flushing and for names", async ({ w }) => {
  const { platform } = process;
  watchFlushes(({ flags, descriptor }) => {
    if (flags === 'r' || fstatSync(descriptor).isDirectory()) throw systemError('EPERM');
  });
  const session = await openSession({ path: w.path('store') });
  Object.defineProperty(process, 'platform', { value: 'win32' });
  onTestFinished(() => Object.defineProperty(process, 'platform', { value: platform }));
  await session.query("CREATE TABLE t AS SELECT 1 v, explode(array('<a|b>', 'Inc.')) k");
  await session.query(`COPY t TO '${w.path('out')}' (partitionBy 'k')`);
  expect(w.names('out')).toEqual(['_SUCCESS', 'k=%3Ca%7Cb%3E', 'k=Inc%2E']);
  expect(await w.rows("SELECT * FROM '~/out'")).toEqual(await arraysOf(session, 'SELECT * FROM t'));
});
