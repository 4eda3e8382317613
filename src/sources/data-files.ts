// Chooses the files of a listing that hold a table's rows, by their names and by Spark's options for files.
import { parseTimestamp } from '../core/datetime-text.js';
import { SqlError } from '../core/errors.js';
import { timeZone } from '../core/time-zone.js';
import type { Options } from '../logical/syntax.js';
import { assertSupported, formatOfName, isForeign } from './file-names.js';
import { assertUnchanged, resolvePath, unreadable } from './file-system.js';
import { namePattern } from './glob.js';
import type { ListedFile, TableFile } from './list-files.js';
import { flagOption, invalidOption, textOption } from './options.js';
import { isRemote, joinPath, nameOf, splitPath } from './paths.js';
import { withWriteAheadLog } from './stores/sqlite-log.js';

function withDataNames(files: readonly ListedFile[], format: string, options: Options): readonly ListedFile[] {
  const filter = textOption(options, 'pathGlobFilter');
  if (filter !== undefined) {
    const pattern = namePattern(filter);
    return files.filter(({ file }) => pattern.test(nameOf(file.path)));
  }
  const data = files.filter(({ file, isNamed }) => isNamed || !isForeign(file.path, format));
  // A folder with only another format is read all the same, so that a mistake is an error and no empty table.
  return data.length > 0 ? data : files.filter(({ file }) => formatOfName(file.path));
}

function timeOptionMs(options: Options, name: string, sessionZone: () => string): number | undefined {
  const text = textOption(options, name);
  if (text === undefined) return undefined;
  const micros = parseTimestamp(text, timeZone(options.timezone ?? sessionZone()));
  if (micros === undefined) throw invalidOption(name, text, "a time such as '2025-03-14T09:30:00'");
  return Number(micros) / 1000;
}

/** The folders from `basePath` down to the file, which then all count as its partition. */
function foldersFrom(basePath: string, { file, root, folders }: ListedFile): string[] {
  const base = splitPath(resolvePath(basePath));
  const own = splitPath(joinPath(root, folders));
  if (base.root === own.root && base.names.every((name, i) => name === own.names[i]))
    return own.names.slice(base.names.length);
  throw new SqlError('INVALID_OPTIONS', `${file.path} does not lie in the \`basePath\`, ${basePath}.`);
}

async function withLog({ file, folders }: TableFile): Promise<TableFile> {
  try {
    return { file: await withWriteAheadLog(file), folders };
  } catch (error) {
    await assertUnchanged(file);
    throw unreadable(file.path, error);
  }
}

export async function dataFiles(
  files: readonly ListedFile[],
  format: string,
  options: Options,
  sessionZone: () => string,
): Promise<readonly TableFile[]> {
  const afterMs = timeOptionMs(options, 'modifiedAfter', sessionZone) ?? Number.NEGATIVE_INFINITY;
  const beforeMs = timeOptionMs(options, 'modifiedBefore', sessionZone) ?? Number.POSITIVE_INFINITY;
  const entersOnlyPartitions = flagOption(options, 'recursiveFileLookup') === false;
  const basePath = textOption(options, 'basePath');
  const reached = entersOnlyPartitions
    ? files.filter(({ subfolders }) => subfolders.every((name) => name.includes('=')))
    : files;
  const chosen = withDataNames(reached, format, options)
    .filter(({ modifiedMs }) => modifiedMs > afterMs && modifiedMs < beforeMs)
    .map((listed) => (basePath === undefined ? listed : { ...listed, folders: foldersFrom(basePath, listed) }));
  for (const { file } of chosen) assertSupported(file.path, format);
  if (format !== 'sqlite' || chosen.some(({ file }) => isRemote(file.path))) return chosen;
  return Promise.all(chosen.map(withLog));
}
