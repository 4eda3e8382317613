import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Session } from '../../dist/index.js';
import { KEYS, startS3Server } from './s3-server.mjs';

let server;
let client;
let session;

const put = (Key, text) => client.send(new PutObjectCommand({ Bucket: 'lake', Key, Body: text }));
const rows = async (sql) => (await session.query(sql)).arrays();

beforeAll(async () => {
  server = await startS3Server();
  const { endpoint } = server;
  client = new S3Client({
    endpoint,
    credentials: KEYS,
    region: 'us-east-1',
    forcePathStyle: true,
    requestChecksumCalculation: 'WHEN_REQUIRED',
  });
  await client.send(new CreateBucketCommand({ Bucket: 'lake' }));
  session = await Session.open({
    settings: {
      'spark.hadoop.fs.s3a.endpoint': endpoint,
      'spark.hadoop.fs.s3a.access.key': KEYS.accessKeyId,
      'spark.hadoop.fs.s3a.secret.key': KEYS.secretAccessKey,
    },
  });
});

afterAll(async () => {
  await session?.close();
  await server?.stop();
});

test.for(['parquet', 'csv', 'json'])('a partitioned %s table is written, read and overwritten', async (format) => {
  await rows(
    `CREATE TABLE ${format}_table (v INT, k STRING) USING ${format} PARTITIONED BY (k) LOCATION 's3a://lake/${format}'`,
  );
  await rows(`INSERT INTO ${format}_table VALUES (1, 'a/b +é'), (2, NULL)`);
  await rows(`INSERT OVERWRITE ${format}_table SELECT v + 10, k FROM ${format}_table`);
  expect(await rows(`SELECT * FROM ${format}_table ORDER BY v`)).toEqual([
    [11, 'a/b +é'],
    [12, null],
  ]);
});

test('a large file is uploaded in parts and read in ranges', async () => {
  await rows("COPY (SELECT id FROM range(2000000)) TO 's3://lake/big.parquet' (compression 'none')");
  expect(await rows("SELECT sum(id) FROM 's3://lake/big.parquet'")).toEqual([[1_999_999_000_000]]);
  const { metrics } = await session.query("SELECT * FROM 's3://lake/big.parquet' WHERE id = 5");
  expect(metrics.sourceRows).toBeLessThan(300_000);
});

test('a listing has all its pages', async () => {
  for (let start = 0; start < 1050; start += 50)
    await Promise.all(Array.from({ length: 50 }, (_, i) => put(`many/_hidden-${start + i}`, 'x')));
  for (const key of ['many/0.json', 'many/y.json', 'many/z.json', 'many-more/0.json']) await put(key, '{"v":1}');
  await rows("CREATE TEMP VIEW many (v INT) USING json OPTIONS (path 's3://lake/many')");
  expect(await rows('SELECT sum(v) FROM many')).toEqual([[3]]);
  expect(await rows("SELECT sum(v) FROM 's3://lake/many/[a-z].json'")).toEqual([[2]]);
});

test("a partition that is read alone follows its table's mask", async () => {
  await put('masked/k=1/old.json', '{"v":1}');
  await put('masked/k=1/new.json', '{"v":2}');
  await put('masked/_hearth-mask-1', '["k=1/old.json"]');
  expect(await rows("SELECT v FROM 's3://lake/masked/k=1'")).toEqual([[2]]);
});

test('a cache follows the ETag', async () => {
  await put('cached.csv', 'v\n1\n');
  await rows("CACHE TABLE c AS SELECT * FROM 's3://lake/cached.csv'");
  expect((await session.query('SELECT * FROM c')).metrics.sourceRows).toBe(0);
  await put('cached.csv', 'v\n2\n');
  expect(await rows('SELECT * FROM c')).toEqual([[2]]);
});

test('a failed request and a broken response are repeated', async () => {
  await put('flaky.csv', 'v\n1\n2\n');
  const faults = ['unavailable', 'broken'];
  const proxy = createServer((incoming, outgoing) => {
    const fault = incoming.headers.range && faults.shift();
    if (fault === 'unavailable') return outgoing.writeHead(503).end();
    request(server.endpoint + incoming.url, { method: incoming.method, headers: incoming.headers }, (response) => {
      outgoing.writeHead(response.statusCode, response.headers);
      if (fault === 'broken') outgoing.write('v', () => setTimeout(() => outgoing.destroy(), 50));
      else response.pipe(outgoing);
    }).end();
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const found = await rows(
    `SELECT * FROM 's3://lake/flaky.csv' WITH (fs.s3a.endpoint 'http://127.0.0.1:${proxy.address().port}')`,
  ).finally(() => proxy.close());
  expect([found, faults]).toEqual([[[1], [2]], []]);
});

test('keys appear in no plan, setting or error', async () => {
  await put('secret.csv', 'v\n1\n');
  const table = (secret) => `'s3://lake/secret.csv' WITH (fs.s3a.secret.key '${secret}')`;
  const shown = [
    await rows(`EXPLAIN EXTENDED SELECT * FROM ${table(KEYS.secretAccessKey)}`),
    await rows('SET'),
    await rows(`SELECT nope FROM ${table(KEYS.secretAccessKey)}`).catch(({ message }) => message),
    await rows(`SELECT * FROM ${table('dummy-wrong')}`).catch(({ message }) => message),
  ];
  expect(shown[3]).toMatch(/secret\.csv.*403 SignatureDoesNotMatch/);
  expect(String(shown)).not.toContain('dummy-');
});
