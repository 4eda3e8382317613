// A stand-in for S3 on 127.0.0.1, for what a real server cannot be made to do. It holds one bucket, `b`.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { openSession } from '../support/sessions.mjs';

const element = (name, content) => `<${name}>${content}</${name}>`;
const tagOf = (body) => createHash('md5').update(body).digest('hex');

function listing({ objects, pageSize, listedTag }, query) {
  const prefix = query.get('prefix') ?? '';
  const folderOf = (key) => query.has('delimiter') && /^[^/]*\//.exec(key.slice(prefix.length))?.[0];
  const keys = [...objects.keys()].filter((key) => key.startsWith(prefix)).sort();
  const names = [...new Set(keys.map((key) => (folderOf(key) ? prefix + folderOf(key) : key)))];
  const rest = names.filter((name) => name > (query.get('continuation-token') ?? query.get('start-after') ?? ''));
  const page = rest.slice(0, Number(query.get('max-keys') ?? pageSize));
  const items = page.map((name) => {
    if (folderOf(name)) return element('CommonPrefixes', element('Prefix', name));
    const body = objects.get(name);
    const facts = { Key: name, Size: body.length, ETag: listedTag(tagOf(body)), LastModified: '2020-06-01T00:00:00Z' };
    return element(
      'Contents',
      Object.entries(facts)
        .map(([key, value]) => element(key, value))
        .join(''),
    );
  });
  const next = page.length < rest.length ? element('NextContinuationToken', page.at(-1)) : '';
  return element('ListBucketResult', element('IsTruncated', next !== '') + next + items.join(''));
}

/** `intercept` sees each request first, and may give the status with which to refuse it. */
export async function startFakeS3(contents, overrides = {}) {
  const quoted = (tag) => `"${tag}"`;
  const s3 = { pageSize: 1000, listedTag: quoted, sentTag: quoted, intercept() {}, ...overrides };
  s3.objects = new Map(Object.entries(contents));
  s3.requests = [];
  const server = createServer(async (incoming, outgoing) => {
    const { pathname, searchParams: query } = new URL(incoming.url, 'http://127.0.0.1');
    const { method, headers } = incoming;
    const key = decodeURIComponent(pathname.slice('/b/'.length));
    const request = { method: query.has('list-type') ? 'LIST' : method, key, query, headers };
    const uploaded = await buffer(incoming);
    s3.requests.push(request);
    const status = s3.intercept(request);
    if (status) return outgoing.writeHead(status).end();
    if (request.method === 'LIST') return outgoing.end(listing(s3, query));
    if (method === 'PUT') s3.objects.set(key, uploaded);
    if (method === 'DELETE') s3.objects.delete(key);
    if (method === 'PUT' || method === 'DELETE') return outgoing.end();
    if (!s3.objects.has(key)) return outgoing.writeHead(404).end();
    const body = Buffer.from(s3.objects.get(key));
    const etag = s3.sentTag(tagOf(body));
    if (headers['if-match'] && headers['if-match'] !== etag) return outgoing.writeHead(412).end();
    const [first = 0, last = body.length] = headers.range?.match(/\d+/g).map(Number) ?? [];
    const part = body.subarray(first, last + 1);
    outgoing.writeHead(200, { etag, 'content-length': part.length }).end(part);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const session = await openSession({
    settings: {
      'spark.hadoop.fs.s3a.endpoint': `http://127.0.0.1:${server.address().port}`,
      'spark.hadoop.fs.s3a.access.key': 'dummy',
      'spark.hadoop.fs.s3a.secret.key': 'dummy',
    },
  });
  s3.session = session;
  s3.rows = async (sql) => (await session.query(sql)).arrays();
  return s3;
}
