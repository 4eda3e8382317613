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

/** The nearest comes first. It goes up only for as long as it may pass the name that it has reached. */
export function ancestorsOf(path: string, mayPass = (_name: string) => true): Ancestor[] {
  const { root, names } = splitPath(path);
  const ancestors: Ancestor[] = [];
  for (let depth = names.length - 1; depth >= 0 && mayPass(names[depth]); depth--)
    ancestors.push({ path: joinPath(root, names.slice(0, depth)), names: names.slice(depth) });
  return ancestors;
}

export function parentOf(path: string): string {
  const { root, names } = splitPath(path);
  return names.length === 0 ? path : joinPath(root, names.slice(0, -1));
}

/** For a path as a user wrote it. */
export const endsWithSeparator = (path: string) => path.endsWith('/') || path.endsWith(sep);
