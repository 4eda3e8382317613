// Paths, and reading ranges of the files at them, wherever they are stored.

import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SqlError } from '../core/errors.js';
import type { Settings } from '../core/settings.js';
import type { Options } from '../logical/syntax.js';
import type { FileVersion } from '../logical/table.js';
import { isRemote } from './paths.js';
import { local } from './stores/local.js';
import type { Location, Store } from './stores/store.js';

/** The version of a file that the store wrote and never changes. */
export const IMMUTABLE = 'immutable';

const ACCESS_PREFIX = 'fs.s3a.';
const HADOOP_PREFIX = 'spark.hadoop.';

export const storeOf = async ({ path }: Location): Promise<Store> =>
  isRemote(path) ? (await import('./stores/s3.js')).s3 : local;

/** An absolute local path, or one that starts with `s3://`. Neither ends with a slash. */
export function resolvePath(path: string, settings?: Settings): string {
  if (path.trim() === '' || path.includes('\0'))
    throw new SqlError('INVALID_ARGUMENT', 'A path cannot be empty or hold a NUL.');
  if (/^file:\//i.test(path)) return resolve(fileURLToPath(path));
  const [, scheme, rest] = /^([a-z][a-z\d+]+):\/\/(.*)$/is.exec(path) ?? [];
  if (!scheme) return resolve(settings?.get('hearth.files.workingFolder') ?? '', path);
  if (!/^s3[an]?$/i.test(scheme))
    throw new SqlError(
      'UNSUPPORTED_FEATURE',
      `Paths that start with ${scheme}:// are not supported, only local ones and s3://.`,
    );
  if (!/^[\w.-]+(\/|$)/.test(rest))
    throw new SqlError(
      'INVALID_ARGUMENT',
      'An S3 path starts with the name of a bucket. Keys go in the options `fs.s3a.access.key` and `fs.s3a.secret.key`.',
    );
  return `s3://${rest.replace(/\/+$/, '')}`;
}

/** A table keeps its meaning when the working folder changes. */
export function withResolvedPaths(options: Options, settings: Settings): Options {
  const paths = ['path', 'basepath'].filter((name) => options[name] !== undefined);
  return { ...options, ...Object.fromEntries(paths.map((name) => [name, resolvePath(options[name], settings)])) };
}

/** Keys stay out of a format's options, which become part of plans and of cache keys. */
export const withoutAccess = (options: Options): Options =>
  Object.fromEntries(Object.entries(options).filter(([name]) => name !== 'path' && !name.startsWith(ACCESS_PREFIX)));

/** Options named `fs.s3a.*` win over the settings `spark.hadoop.fs.s3a.*`. */
export function locationOf(path: string, options: Options, settings: Settings): Location {
  if (!isRemote(path)) return { path };
  const fromSettings = [...settings.explicit].flatMap(([name, value]) =>
    name.startsWith(HADOOP_PREFIX) ? [[name.slice(HADOOP_PREFIX.length), value]] : [],
  );
  return {
    path,
    access: Object.fromEntries(
      [...fromSettings, ...Object.entries(options)].filter(([name]) => name.startsWith(ACCESS_PREFIX)),
    ),
  };
}

async function hasChanged(file: FileVersion): Promise<boolean> {
  try {
    return file.version !== IMMUTABLE && (await storeOf(file)).hasChanged(file);
  } catch (error) {
    throw unreadable(file.path, error);
  }
}

export async function assertUnchanged(file: FileVersion): Promise<void> {
  if (await hasChanged(file))
    throw new SqlError('FAILED_READ_FILE.FILE_CHANGED', `${file.path} changed while it was being read.`);
}

export const readRange: Store['readRange'] = async (file, ...range) => (await storeOf(file)).readRange(file, ...range);

export const unreadable = (path: string, error: unknown) =>
  error instanceof SqlError
    ? error
    : new SqlError(
        'FAILED_READ_FILE.NO_HINT',
        `Cannot read ${path}: ${(error as Error).message || (error as NodeJS.ErrnoException).code}`,
        undefined,
        { cause: error },
      );
