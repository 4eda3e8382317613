// Taking resolved paths apart. Names are separated by `/` in S3, and as the system has it on a local disk.
import { basename, join, parse, sep } from 'node:path';

const S3_SCHEME = 's3://';

export const isRemote = (path: string) => path.startsWith(S3_SCHEME);

/** `root` is a bucket, a drive or `/`. */
export function splitPath(path: string): Readonly<{ root: string; names: string[] }> {
  if (isRemote(path)) {
    const [bucket, ...names] = path.slice(S3_SCHEME.length).split('/');
    return { root: S3_SCHEME + bucket, names };
  }
  const { root } = parse(path);
  return { root, names: path.slice(root.length).split(sep).filter(Boolean) };
}

export const joinPath = (folder: string, names: readonly string[]) =>
  isRemote(folder) ? [folder, ...names].join('/') : join(folder, ...names);

export const nameOf = (path: string) => (isRemote(path) ? path.slice(path.lastIndexOf('/') + 1) : basename(path));

/** A folder at or above some path, and the names that lead from it to that path. */
export type Ancestor = Readonly<{ path: string; names: readonly string[] }>;

/** The nearest comes first. */
export function ancestorsOf(path: string): Ancestor[] {
  const { root, names } = splitPath(path);
  return names
    .map((_, depth) => ({ path: joinPath(root, names.slice(0, depth)), names: names.slice(depth) }))
    .reverse();
}

export const parentOf = (path: string) => ancestorsOf(path)[0]?.path ?? path;

/** For a path as a user wrote it. */
export const endsWithSeparator = (path: string) => path.endsWith('/') || path.endsWith(sep);
