// Objects in S3, or in a server that speaks its protocol. An object's version is its ETag.
import { createReadStream, mkdtempSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type * as S3 from '@aws-sdk/client-s3';
import { SqlError } from '../../core/errors.js';
import { lazyRequire } from '../../core/lazy-require.js';
import { LruMap } from '../../core/lru.js';
import { mapOverlapping } from '../../core/map-overlapping.js';
import { plainBytes } from '../../core/zstd.js';
import type { Options } from '../../logical/syntax.js';
import type { FileVersion } from '../../logical/table.js';
import { flagOption } from '../options.js';
import type { Entry, Location, Store } from './store.js';

const sdk = lazyRequire<typeof S3>('@aws-sdk/client-s3');
const uploads = lazyRequire<typeof import('@aws-sdk/lib-storage')>('@aws-sdk/lib-storage');

const MAX_ATTEMPTS = 4;
const MAX_CLIENTS = 16;
const [CONNECTION_TIMEOUT_MS, IDLE_TIMEOUT_MS] = [10_000, 60_000];
const [MIN_PART_BYTES, MAX_PARTS] = [8 << 20, 10_000];
const [NOT_FOUND, PRECONDITION_FAILED] = [404, 412];

const [MAX_SMALL_BYTES, MAX_SMALL_OBJECTS] = [256 << 10, 64];

const smallObjects = new LruMap<string, Uint8Array>(MAX_SMALL_OBJECTS);
const clients = new LruMap<string, S3.S3Client>(MAX_CLIENTS);

function credentialsOf(access: Options): S3.S3ClientConfig {
  if (access['fs.s3a.aws.credentials.provider']?.includes('Anonymous'))
    return { credentials: { accessKeyId: '', secretAccessKey: '' }, signer: { sign: async (request) => request } };
  const [accessKeyId, secretAccessKey] = [access['fs.s3a.access.key'], access['fs.s3a.secret.key']];
  if (!accessKeyId !== !secretAccessKey)
    throw new SqlError('INVALID_OPTIONS', 'Give both `fs.s3a.access.key` and `fs.s3a.secret.key`, or neither.');
  return accessKeyId
    ? { credentials: { accessKeyId, secretAccessKey, sessionToken: access['fs.s3a.session.token'] } }
    : {};
}

function createClient(access: Options): S3.S3Client {
  const endpoint = access['fs.s3a.endpoint']?.replace(/^(?!https?:\/\/)/, 'https://');
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  return new (sdk().S3Client)({
    ...credentialsOf(access),
    endpoint,
    region: access['fs.s3a.endpoint.region'] ?? process.env.AWS_REGION ?? 'us-east-1',
    followRegionRedirects: true,
    forcePathStyle: flagOption(access, 'fs.s3a.path.style.access') ?? endpoint !== undefined,
    maxAttempts: MAX_ATTEMPTS,
    requestHandler: { connectionTimeout: CONNECTION_TIMEOUT_MS, socketTimeout: IDLE_TIMEOUT_MS },
    // Other servers than Amazon's refuse or corrupt uploads that end with a checksum.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
  });
}

function open({ path, access = {} }: Location) {
  const [bucket, ...names] = path.slice('s3://'.length).split('/');
  const key = JSON.stringify(access);
  return {
    client: clients.get(key) ?? clients.set(key, createClient(access)),
    object: { Bucket: bucket, Key: names.join('/') },
  };
}

const statusOf = (error: unknown) => (error as S3.S3ServiceException).$metadata?.httpStatusCode;

/** A server's own message may quote the access key, so only the name of its error is passed on. */
function refused(path: string, error: unknown): Error {
  if (!(error instanceof sdk().S3ServiceException)) return error as Error;
  if (error.name === 'NoSuchBucket') return new SqlError('PATH_NOT_FOUND', `The bucket of ${path} does not exist.`);
  return new Error(`the server answered ${statusOf(error)} ${error.name}`);
}

const request = <T>({ path }: Location, response: Promise<T>) =>
  response.catch((error) => Promise.reject(refused(path, error)));

async function download(file: FileVersion, offset: number, byteCount: number): Promise<Uint8Array> {
  if (byteCount === 0) return new Uint8Array(0);
  const { client, object } = open(file);
  const input = { ...object, Range: `bytes=${offset}-${offset + byteCount - 1}`, IfMatch: file.version };
  const changed = () => new SqlError('FAILED_READ_FILE.FILE_CHANGED', `${file.path} changed while it was being read.`);
  for (let attempt = 1; ; attempt++) {
    const { Body, ETag } = await client.send(new (sdk().GetObjectCommand)(input)).catch((error) => {
      throw statusOf(error) === PRECONDITION_FAILED || statusOf(error) === NOT_FOUND
        ? changed()
        : refused(file.path, error);
    });
    // The client repeats a failed request, but not a response that breaks off.
    const bytes = await Body!
      .transformToByteArray()
      .catch((error) => (attempt < MAX_ATTEMPTS ? undefined : Promise.reject(error)));
    if (ETag !== file.version) throw changed();
    if (bytes) return plainBytes(bytes);
  }
}

async function* objectsAt(location: Location, Prefix: string): AsyncIterable<S3._Object> {
  const { client, object } = open(location);
  try {
    for await (const { Contents = [] } of sdk().paginateListObjectsV2({ client }, { Bucket: object.Bucket, Prefix }))
      yield* Contents;
  } catch (error) {
    throw refused(location.path, error);
  }
}

export const s3: Store = {
  async list(location, filter) {
    const { client, object } = open(location);
    const entryOf = (names: string[], byteCount = 0, version = ''): Entry => ({
      file: { path: [location.path, ...names].join('/'), byteCount, version, access: location.access },
      names,
    });
    // Asking for the object first needs no permission to list. A failure shows again in the listing.
    const head = !object.Key
      ? undefined
      : await client.send(new (sdk().HeadObjectCommand)(object)).catch(() => undefined);
    if (head?.ContentLength) return [entryOf([], head.ContentLength, head.ETag)];
    const prefix = object.Key && `${object.Key}/`;
    const entries: Entry[] = [];
    let exists = prefix === '';
    for await (const { Key = '', Size, ETag } of objectsAt(location, prefix)) {
      const names = Key.slice(prefix.length).split('/');
      exists = true;
      if (names.at(-1) !== '' && names.every((_, i) => filter(names.slice(0, i + 1))))
        entries.push(entryOf(names, Size, ETag));
    }
    return exists ? entries : head ? [entryOf([], 0, head.ETag)] : undefined;
  },

  async listByPrefix(folder, prefix) {
    const { Bucket, Key: parent } = open(folder).object;
    const files: FileVersion[] = [];
    for await (const { Key, Size = 0, ETag = '' } of objectsAt(folder, parent ? `${parent}/${prefix}` : prefix))
      files.push({ path: `s3://${Bucket}/${Key}`, byteCount: Size, version: ETag, access: folder.access });
    return files;
  },

  /** Telling a file's layout takes several reads, which a small one can serve from one request. */
  async readRange(file, offset, byteCount) {
    if (file.byteCount > MAX_SMALL_BYTES) return download(file, offset, byteCount);
    const key = JSON.stringify(file);
    const whole = smallObjects.get(key) ?? smallObjects.set(key, await download(file, 0, file.byteCount));
    return whole.slice(offset, offset + byteCount);
  },

  /** Every read names the version that it wants. */
  hasChanged: () => false,

  async createFolder(location) {
    const { client, object } = open(location);
    if (object.Key)
      await request(
        location,
        client.send(new (sdk().PutObjectCommand)({ ...object, Key: `${object.Key}/`, Body: new Uint8Array(0) })),
      );
  },

  createStagingFolder: () => mkdtempSync(join(tmpdir(), 'hearth-upload-')),

  async put(stagedPath, target) {
    const { client, object } = open(target);
    const partSize = Math.max(MIN_PART_BYTES, Math.ceil(statSync(stagedPath).size / MAX_PARTS));
    await request(
      target,
      new (uploads().Upload)({ client, partSize, params: { ...object, Body: createReadStream(stagedPath) } }).done(),
    );
  },

  async remove(folder, paths) {
    await mapOverlapping(paths, (path) => {
      const { client, object } = open({ ...folder, path });
      return request(folder, client.send(new (sdk().DeleteObjectCommand)(object)));
    });
  },
};
