import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { temporaryFolder } from '../support/sessions.mjs';
import { startFakeS3 } from './fake-s3.mjs';

beforeEach(() => void vi.stubEnv('AWS_EC2_METADATA_DISABLED', 'true'));
afterEach(() => void vi.unstubAllEnvs());

test.for([400, 403, 503])('an object is not overwritten because HEAD gave %i', async (status) => {
  const s3 = await startFakeS3({ 'a.csv': 'mine' }, { intercept: ({ method }) => method === 'HEAD' && status });
  await expect(s3.rows("COPY (SELECT 1) TO 's3://b/a.csv' (mode 'errorifexists')")).rejects.toThrow(
    status === 403 ? /PATH_ALREADY_EXISTS/ : String(status),
  );
  await s3.rows("COPY (SELECT 1) TO 's3://b/a.csv' (mode 'ignore')").catch(() => {});
  expect([...s3.objects]).toEqual([['a.csv', 'mine']]);
});

test('with the right to list only one prefix, its folders work and nothing else counts as absent', async () => {
  const intercept = ({ method, query }) =>
    (method === 'HEAD' || (method === 'LIST' && !query.get('prefix').startsWith('in/k=1/'))) && 403;
  const s3 = await startFakeS3({ 'in/k=1/a.csv': 'v\n1\n' }, { intercept });
  await s3.rows("COPY (SELECT 2 v) TO 's3://b/in/k=1/more/' (format 'csv')");
  expect(await s3.rows("SELECT sum(v) FROM 's3://b/in/k=1'")).toEqual([[3]]);
  await expect(s3.rows("SELECT * FROM 's3://b/other.csv'")).rejects.toThrow(/403/);
});

test("a table's masks and log are not passed over because listing them failed", async () => {
  const s3 = await startFakeS3({ 't/k=1/a.csv': 'v\n1\n' });
  for (const failing of ['t/_', 't/_delta_log/']) {
    s3.intercept = ({ query }) => query.get('prefix') === failing && 400;
    await expect(s3.rows("SELECT * FROM 's3://b/t/k=1'")).rejects.toThrow(/400/);
  }
});

test('a listing does not mix the versions from before and after a page', async () => {
  const version = (v) => Object.fromEntries([0, 1, 2].map((k) => [`t/k=${k}/${v}.csv`, `v\n${v}\n`]));
  const s3 = await startFakeS3(version('a'), { pageSize: 2 });
  await s3.rows("CREATE TEMP VIEW t (v STRING) USING csv OPTIONS (path 's3://b/t', header true)");
  await s3.rows('CACHE TABLE t');
  s3.intercept = ({ query }) => {
    if (query.has('continuation-token')) s3.objects = new Map(Object.entries(version('b')));
  };
  expect(await s3.rows('SELECT v, k FROM t ORDER BY k')).toEqual([0, 1, 2].map((k) => ['b', k]));
});

test('a pattern lists only its literal prefix, and follows the masks beside it', async () => {
  const others = Object.fromEntries(Array.from({ length: 50 }, (_, i) => [`other-${i}/a.csv`, 'v\n9\n']));
  const logs = { 'log-1.csv': 'v\n1\n', 'log-2.csv': 'v\n2\n', '_hearth-mask-1': '["log-2.csv"]' };
  const s3 = await startFakeS3({ ...others, ...logs });
  expect(await s3.rows("SELECT * FROM 's3://b/log-*.csv'")).toEqual([[1]]);
  const prefixes = s3.requests.filter(({ method }) => method === 'LIST').map(({ query }) => query.get('prefix') ?? '');
  expect(prefixes).toContain('log-');
  expect(prefixes.filter((prefix) => 'other-1/a.csv'.startsWith(prefix))).toEqual([]);
});

test('a Delta table is refused from above, from within and through a pattern', async () => {
  const s3 = await startFakeS3({ 'l/t/_delta_log/0.json': '{}', 'l/t/k=1/a.parquet': 'x', 'l/t/b.parquet': 'x' });
  for (const path of ['l', 'l/t/k=1', 'l/t/b*.parquet']) {
    await expect(s3.rows(`SELECT * FROM 's3://b/${path}'`)).rejects.toThrow(/l\/t is a Delta Lake table/);
    await expect(s3.rows("COPY (SELECT 1) TO 's3://b/l/t/k=1/' (mode 'overwrite')")).rejects.toThrow(/Delta Lake/);
  }
  expect(s3.objects.size).toBe(3);
});

const bare = (tag) => tag;

test.for([{ listedTag: bare }, { listedTag: bare, sentTag: bare }])('ETags need no quotes (%#)', async (overrides) => {
  const s3 = await startFakeS3({ 't/a.csv': 'v\n1\n' }, overrides);
  await s3.rows("CACHE TABLE c AS SELECT * FROM 's3://b/t'");
  s3.objects.set('t/a.csv', 'v\n2\n');
  expect(await s3.rows('SELECT * FROM c')).toEqual([[2]]);
});

test("an object's time counts for modifiedBefore", async () => {
  const s3 = await startFakeS3({ 't/a.csv': 'v\n1\n' });
  expect(await s3.rows("SELECT * FROM 's3://b/t' WITH (modifiedBefore '2021-01-01T00:00:00')")).toEqual([[1]]);
  await expect(s3.rows("SELECT * FROM 's3://b/t' WITH (modifiedBefore '2020-01-01')")).rejects.toThrow(/no files/);
});

test("requests are signed for the profile's region", async () => {
  const config = join(temporaryFolder(), 'config');
  writeFileSync(config, '[profile work]\nregion = eu-north-1\n');
  vi.stubEnv('AWS_CONFIG_FILE', config);
  vi.stubEnv('AWS_PROFILE', 'work');
  vi.stubEnv('AWS_REGION', undefined);
  const s3 = await startFakeS3({ 'a.csv': 'v\n1\n' });
  await s3.rows("SELECT * FROM 's3://b/a.csv'");
  expect(s3.requests[0].headers.authorization).toContain('/eu-north-1/s3/');
});
