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
import type { FileVersion } from '../../logical/table.js';
import { joinPath } from '../paths.js';
import { clientFor, MAX_ATTEMPTS, sdk } from './s3-client.js';
import { type Child, type Entry, isForbidden, type Location, type Store } from './store.js';

const MIN_PART_BYTES = 8 << 20;
const MAX_PARTS = 10_000;
const MAX_SMALL_BYTES = 256 << 10;
const MAX_SMALL_OBJECTS = 64;

const FORBIDDEN = 403;
const NOT_FOUND = 404;
const PRECONDITION_FAILED = 412;
const RANGE_NOT_SATISFIABLE = 416;

const uploads = lazyRequire<typeof import('@aws-sdk/lib-storage')>('@aws-sdk/lib-storage');
const smallObjects = new LruMap<string, Uint8Array>(MAX_SMALL_OBJECTS);

function open({ path, access }: Location) {
  const [bucket, ...names] = path.slice('s3://'.length).split('/');
  return { client: clientFor(access), object: { Bucket: bucket, Key: names.join('/') } };
}

const statusOf = (error: unknown) => (error as S3.S3ServiceException).$metadata?.httpStatusCode;

/** A server's own message may quote the access key, so only the name of its error is passed on. */
function refused(path: string, error: unknown): Error {
  if (!(error instanceof sdk().S3ServiceException)) return error as Error;
  if (error.name === 'NoSuchBucket') return new SqlError('PATH_NOT_FOUND', `The bucket of ${path} does not exist.`);
  const refusal = new Error(`the server answered ${statusOf(error)} ${error.name}`);
  return statusOf(error) === FORBIDDEN ? Object.assign(refusal, { code: 'EACCES' }) : refusal;
}

const request = <T>({ path }: Location, response: Promise<T>) =>
  response.catch((error) => Promise.reject(refused(path, error)));

/** Some servers leave the quotes out, in listings or everywhere. */
const bareTag = (etag = '') => etag.replace(/^(?:W\/)?"(.*)"$/, '$1');

async function download(file: FileVersion, offset: number, byteCount: number): Promise<Uint8Array> {
  if (byteCount === 0) return new Uint8Array(0);
  const { client, object } = open(file);
  // Servers disagree on how to match a tag without quotes. The response's own tag is checked in any case.
  const IfMatch = file.version.startsWith('"') ? file.version : undefined;
  const input = { ...object, Range: `bytes=${offset}-${offset + byteCount - 1}`, IfMatch };
  const changed = () => new SqlError('FAILED_READ_FILE.FILE_CHANGED', `${file.path} changed while it was being read.`);
  for (let attempt = 1; ; attempt++) {
    const { Body, ETag } = await client.send(new (sdk().GetObjectCommand)(input)).catch((error) => {
      const isChanged = [PRECONDITION_FAILED, NOT_FOUND, RANGE_NOT_SATISFIABLE].includes(statusOf(error) ?? 0);
      throw isChanged ? changed() : refused(file.path, error);
    });
    // The client repeats a failed request, but not a response that breaks off.
    const bytes = await Body!
      .transformToByteArray()
      .catch((error) => (attempt < MAX_ATTEMPTS ? undefined : Promise.reject(error)));
    if (!ETag || bareTag(ETag) !== bareTag(file.version)) throw changed();
    if (bytes) return plainBytes(bytes);
  }
}

/** What the keys within a folder start with. */
function keyPrefixOf(folder: Location): string {
  const { Key } = open(folder).object;
  return Key && `${Key}/`;
}

async function* pagesOf(
  location: Location,
  Prefix: string,
  Delimiter?: string,
  StartAfter?: string,
): AsyncIterable<S3.ListObjectsV2Output> {
  const { client, object } = open(location);
  try {
    yield* sdk().paginateListObjectsV2({ client }, { Bucket: object.Bucket, Prefix, Delimiter, StartAfter });
  } catch (error) {
    throw refused(location.path, error);
  }
}

function entryOf(
  { path, access }: Location,
  names: string[],
  { Size = 0, ETag = '', LastModified }: S3._Object,
): Entry {
  return {
    file: { path: joinPath(path, names), byteCount: Size, version: ETag, access },
    names,
    modifiedMs: LastModified?.getTime() ?? 0,
    identity: bareTag(ETag),
  };
}

/** The object with exactly this key. HEAD comes first, since it needs no right to list. */
async function objectAt(location: Location): Promise<Entry | undefined> {
  const { client, object } = open(location);
  if (!object.Key) return undefined;
  try {
    const { ContentLength, ETag, LastModified } = await client.send(new (sdk().HeadObjectCommand)(object));
    return entryOf(location, [], { Size: ContentLength, ETag, LastModified });
  } catch (error) {
    if (statusOf(error) === NOT_FOUND) return undefined;
    if (statusOf(error) !== FORBIDDEN) throw refused(location.path, error);
  }
  // S3 also answers 403 for a missing key, to those who may list only a part of the bucket. A listing tells which it is.
  const firstKey = new (sdk().ListObjectsV2Command)({ Bucket: object.Bucket, Prefix: object.Key, MaxKeys: 1 });
  const { Contents: [first] = [] } = await request(location, client.send(firstKey));
  return first?.Key === object.Key ? entryOf(location, [], first) : undefined;
}

export const s3: Store = {
  async list(location, filter, namePrefix) {
    let refusal: unknown;
    const noteRefusal = (error: unknown) => {
      if (!isForbidden(error)) throw error;
      refusal = error;
      return undefined;
    };
    const object = namePrefix === undefined ? await objectAt(location).catch(noteRefusal) : undefined;
    // An empty object may only mark a folder of the same name.
    if (object && object.file.byteCount > 0) return { entries: [object], isSnapshot: true };
    const prefix = keyPrefixOf(location);
    const entries: Entry[] = [];
    let isFolder = prefix === '';
    let pageCount = 0;
    for await (const { Contents = [] } of pagesOf(location, prefix + (namePrefix ?? ''))) {
      pageCount++;
      for (const listed of Contents) {
        const names = listed.Key!.slice(prefix.length).split('/');
        isFolder = true;
        const isWanted = names.every((_, i) => filter(names.slice(0, i + 1)));
        if (isWanted && names.at(-1) !== '') entries.push(entryOf(location, names, listed));
      }
    }
    if (isFolder) return { entries, isSnapshot: pageCount === 1 };
    // With no right to look at the key itself, only objects below it could have told what it is.
    if (refusal) throw refusal;
    return { entries: object && [object], isSnapshot: true };
  },

  async listChildren(folder, namePrefix, after) {
    const prefix = keyPrefixOf(folder);
    const children: Child[] = [];
    const pages = pagesOf(folder, prefix + namePrefix, '/', after && prefix + after);
    for await (const { Contents = [], CommonPrefixes = [] } of pages) {
      for (const { Prefix } of CommonPrefixes) children.push({ name: Prefix!.slice(prefix.length, -1) });
      for (const listed of Contents) {
        const name = listed.Key!.slice(prefix.length);
        const { file, modifiedMs } = entryOf(folder, [name], listed);
        children.push({ name, file, modifiedMs });
      }
    }
    return children.length > 0 ? children.sort((a, b) => (a.name < b.name ? -1 : 1)) : undefined;
  },

  fileAt: objectAt,

  async isFolder(location) {
    const { client, object } = open(location);
    const firstKey = { Bucket: object.Bucket, Prefix: keyPrefixOf(location), MaxKeys: 1 };
    const { Contents = [] } = await request(location, client.send(new (sdk().ListObjectsV2Command)(firstKey)));
    return Contents.length > 0;
  },

  realPath: (path) => path,

  /** Telling a file's layout takes several reads, which a small one can serve from one request. */
  async readRange(file, offset, byteCount) {
    if (file.byteCount > MAX_SMALL_BYTES) return download(file, offset, byteCount);
    const key = JSON.stringify(file);
    const whole = smallObjects.get(key) ?? smallObjects.set(key, await download(file, 0, file.byteCount));
    return whole.slice(offset, offset + byteCount);
  },

  /** Every read checks the version that it gets. */
  hasChanged: () => false,

  async createFolder(location) {
    const { client, object } = open(location);
    if (!object.Key) return;
    const marker = { ...object, Key: `${object.Key}/`, Body: new Uint8Array(0) };
    await request(location, client.send(new (sdk().PutObjectCommand)(marker)));
  },

  createStagingFolder: () => mkdtempSync(join(tmpdir(), 'hearth-upload-')),

  async put(folder, moves) {
    await mapOverlapping(moves, ({ stagedPath, path }) => {
      const { client, object } = open({ ...folder, path });
      const partSize = Math.max(MIN_PART_BYTES, Math.ceil(statSync(stagedPath).size / MAX_PARTS));
      const params = { ...object, Body: createReadStream(stagedPath) };
      return request(folder, new (uploads().Upload)({ client, partSize, params }).done());
    });
  },

  async remove(folder, paths) {
    await mapOverlapping(paths, (path) => {
      const { client, object } = open({ ...folder, path });
      return request(folder, client.send(new (sdk().DeleteObjectCommand)(object)));
    });
  },
};
