// The actions of a Delta log that a reader needs, and reading them from its JSON files. Others are passed over, as the
// protocol demands.
import { SqlError } from '../../core/errors.js';
import { bufferOf } from '../../core/value-text.js';
import type { FileVersion } from '../../logical/table.js';
import { assertUnchanged, readRange, resolvePath, unreadable } from '../file-system.js';
import { isRemote, joinPath } from '../paths.js';

export type Protocol = Readonly<{
  minReaderVersion: number;
  minWriterVersion: number;
  readerFeatures?: readonly string[];
  writerFeatures?: readonly string[];
}>;

export type Metadata = Readonly<{
  id: string;
  name?: string;
  description?: string;
  format?: Readonly<{ provider?: string }>;
  schemaString: string;
  partitionColumns?: readonly string[];
  createdTime?: number;
  configuration?: Readonly<Record<string, string>>;
}>;

export type DeletionVector = Readonly<{
  storageType: string;
  pathOrInlineDv: string;
  offset?: number;
  sizeInBytes: number;
  cardinality: number;
}>;

export type AddFile = Readonly<{
  path: string;
  partitionValues?: Readonly<Record<string, string | null>>;
  size: number;
  modificationTime?: number;
  /** JSON text. */
  stats?: string;
  deletionVector?: DeletionVector;
}>;

export type Action = Readonly<{
  protocol?: Protocol;
  metaData?: Metadata;
  add?: AddFile;
  remove?: Pick<AddFile, 'path' | 'deletionVector'>;
  sidecar?: Readonly<{ path: string }>;
  domainMetadata?: Readonly<{ domain: string; configuration: string; removed?: boolean }>;
  /** Writers may put anything here. */
  commitInfo?: Readonly<Record<string, unknown>>;
}>;

/** The largest object that S3 takes. */
const MAX_FILE_BYTES = 5 * 2 ** 40;

export const malformed = (path: string, reason: string) =>
  new SqlError('DELTA_MALFORMED_LOG', `The Delta log is damaged: ${path} ${reason}.`);

/** Tells the deletion vectors of one file apart. It is empty for a file without one. */
export const uniqueIdOf = (vector: DeletionVector | undefined) =>
  vector ? `${vector.storageType}${vector.pathOrInlineDv}@${vector.offset ?? ''}` : '';

/** Resolves a path of the log, which is a URI that may be relative to `folder`. */
export function resolveUri(uri: string, folder: string): string {
  let path: string;
  try {
    path = uri.includes('%') ? decodeURIComponent(uri) : uri;
  } catch {
    throw malformed(folder, `names the file '${uri}', which is no valid URI`);
  }
  if (!/^([a-z][a-z\d+.-]*:)?\//i.test(uri)) return joinPath(folder, [path.replace(/^(\.\/)+/, '')]);
  const resolved = resolvePath(/^file:/i.test(uri) ? uri : path);
  // Whoever can write a log in S3 must not get at this machine's files through it.
  if (isRemote(resolved) !== isRemote(folder))
    throw new SqlError('DELTA_UNSUPPORTED_PATH', `The Delta log at ${folder} names ${uri}, in another file system.`);
  return resolved;
}

function faultOf({ protocol, metaData, add, remove, sidecar }: Action): string | undefined {
  if (protocol && !Number.isInteger(protocol.minReaderVersion)) return 'a protocol without a reader version';
  if (metaData && typeof metaData.schemaString !== 'string') return 'metadata without a schema';
  if ([add, remove, sidecar].some((file) => file && typeof file.path !== 'string')) return 'a file without a path';
  if (add && !(Number.isSafeInteger(add.size) && add.size >= 0 && add.size <= MAX_FILE_BYTES))
    return 'a file without a possible size';
  if (add?.deletionVector && typeof add.deletionVector.pathOrInlineDv !== 'string')
    return 'a deletion vector without a path';
  return undefined;
}

export function checkedAction(action: Action, path: string): Action {
  const fault = faultOf(action);
  if (fault) throw malformed(path, `has ${fault}`);
  return action;
}

export const readWhole = (file: FileVersion): Promise<Uint8Array> =>
  readRange(file, 0, file.byteCount).catch(async (error) => {
    await assertUnchanged(file);
    throw unreadable(file.path, error);
  });

/** The lines are decoded one by one, since a commit may be longer than a string can be. */
export function* actionsIn(bytes: Uint8Array, path: string): Iterable<Action> {
  const buffer = bufferOf(bytes);
  let actionCount = 0;
  for (let start = 0, lineNumber = 1; start < buffer.length; lineNumber++) {
    const lineBreak = buffer.indexOf('\n', start);
    const end = lineBreak < 0 ? buffer.length : lineBreak;
    const line = buffer.toString('utf8', start, end).trim();
    start = end + 1;
    if (line === '') continue;
    const action = parseJsonObject(line);
    if (!action) throw malformed(path, `has no JSON object in line ${lineNumber}`);
    actionCount++;
    yield checkedAction(action, path);
  }
  if (actionCount === 0) throw malformed(path, 'is empty');
}

/** Undefined if the text is something else. */
export function parseJsonObject(text: string): Record<string, unknown> | undefined {
  try {
    const parsed = JSON.parse(text);
    return typeof parsed === 'object' && parsed !== null && !Array.isArray(parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
}
