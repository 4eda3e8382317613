// Unchanged PySpark against Hearth's server.
import { beforeAll, expect, test } from 'vitest';
import { startServer } from '../server/clients.mjs';
import { ensurePython, runPytest } from './pyspark.mjs';

beforeAll(() => void ensurePython());

test('the example passes with its own fixture', async () => {
  expect(await runPytest('examples/pyspark')).toMatch(/\d+ passed/);
});

test('the tests in connect/ pass', async () => {
  const { url } = await startServer();
  expect(await runPytest('tests/services/connect', { SPARK_REMOTE: url })).toMatch(/\d+ passed/);
});
