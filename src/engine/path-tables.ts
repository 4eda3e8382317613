// The table that a query names by its path, as `'path'` or as ``format.`path` ``.

import type { TableDefinition } from '../catalog/definitions.js';
import { SqlError } from '../core/errors.js';
import { mapOverlapping } from '../core/map-overlapping.js';
import type { Settings } from '../core/settings.js';
import { digest } from '../logical/canonical.js';
import type { Options, TableQuery } from '../logical/syntax.js';
import { assertSupported, formatOfFiles, formatOfName } from '../sources/file-names.js';
import { locationOf, withoutAccess } from '../sources/file-system.js';
import { formatNamed, isPathName, loadFormat } from '../sources/formats.js';
import { isGlob } from '../sources/glob.js';
import { assertKnownOptions } from '../sources/known-options.js';
import { isDeltaTable } from '../sources/lake-tables.js';
import { asNamedIn } from '../sources/like-spark.js';
import { isRemote } from '../sources/paths.js';
import type { Location } from '../sources/stores/store.js';
import { isExternalDelta } from './providers/delta.js';
import type { ProviderScope } from './providers/provider.js';
import { versionedPathOf } from './time-travel.js';

export function assertKnownIn(settings: Settings, format: string, options: Options, ownNames?: string[]): void {
  const likespark = String(settings.get('hearth.files.likeSpark'));
  assertKnownOptions(format, { likespark, ...options }, ownNames);
}

export function hasDeltaLog(location: Location, scope: ProviderScope): Promise<boolean> {
  scope.engine.restrictions.assertAllowed(location);
  return scope.look(JSON.stringify(['has a Delta log', location]), () => isDeltaTable(location));
}

/** A format that `isDefault` was not chosen by anybody, and so gives way to a Delta log. */
type NamedFormat = Readonly<{ name?: string; isDefault?: boolean }>;

async function formatAt(location: Location, { name, isDefault }: NamedFormat, scope: ProviderScope): Promise<string> {
  const { path } = location;
  const named = name && formatNamed(name);
  if (named === 'delta') return named;
  if (named && !isDefault) {
    await loadFormat(named);
    assertSupported(path, named);
    return named;
  }
  // In S3 the look costs a request, which a path that is named like a file or a pattern is spared.
  const mayBeDelta = !(isRemote(path) && (formatOfName(path) || isGlob(path)));
  if (mayBeDelta && (await hasDeltaLog(location, scope))) return 'delta';
  assertSupported(path);
  const paths = (await scope.list({ ...location, refusesLakeTables: true })).map(({ file }) => file.path);
  return named ?? formatOfName(path) ?? formatOfFiles(path, paths);
}

/** Whether `pathTable` made it, so that it is in no catalog. */
export const isAtPath = ({ id, format }: TableDefinition) => id.startsWith(`${format}:`);

async function pathTable(
  name: string,
  named: NamedFormat,
  given: Options,
  scope: ProviderScope,
): Promise<TableDefinition> {
  const options = asNamedIn(scope.settings, { ...given, path: name });
  const { path } = options;
  const location = locationOf(path, given, scope.settings);
  const format = await formatAt(location, named, scope);
  const id = `${format}:${path}:${digest(JSON.stringify(withoutAccess(given)))}`;
  const versioned = format === 'delta' ? versionedPathOf(path) : undefined;
  const pinned = versioned && !(await hasDeltaLog(location, scope)) ? versioned : undefined;
  return { kind: 'table', id, database: '', name, format, options: { ...options, ...pinned } };
}

/** Undefined if the name is no path. `unchecked` are those of its options whose names may be mistakes. */
export async function tableAtPath(
  { name: parts, isPath, morePaths = [], options = {}, hasDefaultFormat, columns }: TableQuery,
  unchecked: Options,
  scope: ProviderScope,
): Promise<TableDefinition | undefined> {
  if (!isPath) {
    if (!isPathName(parts)) return undefined;
    assertKnownIn(scope.settings, formatNamed(parts[0]), unchecked);
    return pathTable(parts[1], { name: parts[0] }, options, scope);
  }
  const named = { name: options.format, isDefault: hasDefaultFormat };
  const tables = await mapOverlapping([parts[0], ...morePaths], (path) =>
    pathTable(path, named, { detect: 'true', ...options }, scope),
  );
  const [first, ...others] = tables;
  assertKnownIn(scope.settings, first.format, unchecked, ['format']);
  if (others.length > 0 && tables.some(isExternalDelta))
    throw new SqlError('DELTA_UNSUPPORTED_PATH', 'A Delta Lake table is read by one path. Use a union for several.');
  const id = tables.map((table) => table.id).join('\0');
  return { ...first, id, morePaths: others.map((table) => table.options.path), columns };
}
