// AddArtifacts and ArtifactStatus. The only artifacts that are taken are the large rows of createDataFrame.

import type { Message } from '../../remote/protocol.js';
import type { Caller } from '../caller.js';
import type { ClientSession } from '../client-session.js';
import { invalidRequest, requestTooLarge, required } from '../plans/messages.js';
import { refusalOf } from '../plans/refusals.js';
import type { Addressed } from '../sessions.js';

type Chunk = Readonly<{ data: Uint8Array }>;
type UploadRequest = Addressed &
  Readonly<{
    wholes: Readonly<{ artifacts: readonly Readonly<{ name: string; chunk: Chunk }>[] }> | null;
    start: Readonly<{ name: string; byteCount: string; chunk: Chunk }> | null;
    chunk: Chunk | null;
  }>;
type Artifact = { readonly name: string; readonly chunks: Uint8Array[]; missingBytes: number };

const ROWS_PREFIX = 'cache/';

function hashIn(name: string): string {
  if (!name.startsWith(ROWS_PREFIX)) throw refusalOf('artifact');
  return name.slice(ROWS_PREFIX.length);
}

export async function receiveUploads(requests: AsyncIterable<UploadRequest>, caller: Caller): Promise<Message> {
  const { maxRequestBytes } = caller.sessions.limits;
  const names: string[] = [];
  let session: ClientSession | undefined;
  let open: Artifact | undefined;

  const begin = (name: string, byteCount: number) => {
    hashIn(name);
    if (open) throw invalidRequest('An upload began before the last one was whole.');
    if (byteCount > maxRequestBytes) throw requestTooLarge(maxRequestBytes);
    open = { name, chunks: [], missingBytes: byteCount };
  };
  const add = async ({ data }: Chunk) => {
    const artifact = required(open, 'the start of an upload');
    artifact.chunks.push(data);
    artifact.missingBytes -= data.length;
    if (artifact.missingBytes > 0) return;
    open = undefined;
    await session!.uploads.add(hashIn(artifact.name), Buffer.concat(artifact.chunks), caller.signal);
    names.push(artifact.name);
  };

  for await (const request of requests) {
    session ??= caller.open(request);
    for (const { name, chunk } of request.wholes?.artifacts ?? []) {
      begin(name, required(chunk, 'the bytes of an upload').data.length);
      await add(chunk);
    }
    if (request.start) begin(request.start.name, Number(request.start.byteCount));
    const chunk = request.start?.chunk ?? request.chunk;
    if (chunk) await add(chunk);
  }
  if (open) throw invalidRequest('An upload ended before it was whole.');
  return { artifacts: names.map((name) => ({ name, isIntact: true })) };
}

export function uploadStatus(request: Addressed & { names: readonly string[] }, caller: Caller): Message {
  const { uploads } = caller.open(request);
  return { exists: Object.fromEntries(request.names.map((name) => [name, { isSet: uploads.has(hashIn(name)) }])) };
}
