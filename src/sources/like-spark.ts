// The option `likeSpark`, with which files are read and quoted as Spark does it where Hearth's own way differs.
// A table takes it from the session that defines it, and so means the same to every session.

import type { Settings } from '../core/settings.js';
import type { Options } from '../logical/syntax.js';
import { withResolvedPaths } from './file-system.js';
import type { ListedFile } from './list-files.js';
import { detects, flagOption } from './options.js';

export const isLikeSpark = (options: Options) => flagOption(options, 'likeSpark') ?? false;

const READING: Readonly<Record<string, Options>> = {
  csv: { mode: 'PERMISSIVE', multiline: 'false', escape: '\\', enforceschema: 'true' },
  json: { mode: 'PERMISSIVE', multiline: 'false' },
};
const CSV_WRITING: Options = { escape: '\\', ignoreleadingwhitespace: 'true', ignoretrailingwhitespace: 'true' };

/** The options of files that a session names. `FROM 'file'` is no statement of Spark's, and keeps Hearth's way. */
export function asNamedIn(settings: Settings, given: Options): Options {
  const options = withResolvedPaths(given, settings);
  const follows = settings.get('hearth.files.likeSpark') && options.path !== undefined && !detects(options);
  return follows ? { likespark: 'true', ...options } : options;
}

/** Subfolders are mentioned only where there are some, so that otherwise both ways can share one cache. */
export function readingOptions(format: string, options: Options, files: readonly ListedFile[]): Options {
  if (!isLikeSpark(options)) return options;
  const hasPlainSubfolders = files.some(({ subfolders }) => subfolders.some((name) => !name.includes('=')));
  return { ...READING[format], ...(hasPlainSubfolders && { recursivefilelookup: 'false' }), ...options };
}

export const writingOptions = (format: string, options: Options): Options =>
  format === 'csv' && isLikeSpark(options) ? { ...CSV_WRITING, ...options } : options;
