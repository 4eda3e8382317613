// The handling of paths, with Node's rules for Windows.
import { expect, test, vi } from 'vitest';
import { dataFiles } from '../../src/sources/data-files.ts';
import { isForeign, isOwn } from '../../src/sources/file-names.ts';
import { resolvePath } from '../../src/sources/file-system.ts';
import { Glob } from '../../src/sources/glob.ts';
import { foldersWithMasksFor } from '../../src/sources/masks.ts';
import { endsWithSeparator, joinPath, parentOf } from '../../src/sources/paths.ts';

vi.mock('node:path', async (importOriginal) => {
  const { win32 } = await importOriginal();
  return { ...win32, default: win32 };
});

test.for([
  ['C:/data/logs/2025-*/**/*.csv', 'C:\\data\\logs'],
  ['C:\\2025-*\\**\\*.csv', 'C:\\'],
  ['\\\\server\\share\\2025-*\\**\\*.csv', '\\\\server\\share\\'],
  ['s3://lake/logs/2025-*/**/*.csv', 's3://lake/logs'],
])('the pattern %s', ([path, base]) => {
  const glob = new Glob(resolvePath(path));
  expect(glob.base).toBe(base);
  expect(glob.matchedCount(['2025-01', 'x', 'a.csv'])).toBe(3);
  expect(glob.matchedCount(['2024-01', 'a.csv'])).toBeUndefined();
});

test('a file is known by its own name', () => {
  expect(isOwn('C:\\out\\part-00000', 'csv')).toBe(true);
  expect(isForeign('C:\\out\\README', 'csv')).toBe(true);
});

test('pathGlobFilter and basePath', async () => {
  const root = 'C:\\t\\y=1';
  const listed = ['a1.csv', 'b1.csv'].map((name) => ({
    file: { path: `${root}\\m=2\\${name}` },
    root,
    folders: ['m=2'],
    modifiedMs: 0,
  }));
  const chosen = await dataFiles(listed, 'csv', { pathglobfilter: 'a*', basepath: 'C:/t' });
  expect(chosen).toMatchObject([{ file: listed[0].file, folders: ['y=1', 'm=2'] }]);
});

test('the masks of a partition lie in the folders above it', () => {
  expect(foldersWithMasksFor('C:\\t\\y=1\\m=2')).toEqual([
    { path: 'C:\\t\\y=1', names: ['m=2'] },
    { path: 'C:\\t', names: ['y=1', 'm=2'] },
  ]);
});

test('local paths get backslashes, and S3 keys do not', () => {
  expect(joinPath('C:\\t', ['k=1/a.csv'])).toBe('C:\\t\\k=1\\a.csv');
  expect(joinPath('s3://lake/t', ['k=1', 'a.csv'])).toBe('s3://lake/t/k=1/a.csv');
  expect(parentOf('s3://lake/t/a.csv')).toBe('s3://lake/t');
  expect(endsWithSeparator('out\\')).toBe(true);
});
