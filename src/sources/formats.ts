// The file formats by name, each loaded on first use, and the reading of a split in any of them.

import { vectorOf } from '../columnar/values.js';
import { type Batch, indexedVector } from '../columnar/vector.js';
import { SqlError } from '../core/errors.js';
import { hintFor } from './file-names.js';
import { assertUnchanged, unreadable } from './file-system.js';
import type { FileFormat, ReadRequest, Surveyor } from './format.js';

const LOADERS = new Map<string, () => Promise<{ format: FileFormat }>>([
  ['parquet', () => import('./parquet/format.js')],
  ['arrow', () => import('./arrow-format.js')],
  ['sqlite', () => import('./sqlite-format.js')],
  ['csv', () => import('./csv/format.js')],
  ['json', () => import('./json/format.js')],
  ['spark', () => import('./spark-format.js')],
]);

/** Includes the formats that are refused with a hint. */
export const isFormatName = (name: string) =>
  (LOADERS.has(name.toLowerCase()) && name.toLowerCase() !== 'spark') || hintFor(name.toLowerCase()) !== undefined;

export async function loadFormat(name: string): Promise<FileFormat> {
  const key = name.toLowerCase();
  const load = LOADERS.get(key);
  if (load) return (await load()).format;
  const hint = hintFor(key) ?? `There are ${[...LOADERS.keys()].join(', ')}.`;
  throw new SqlError('DATA_SOURCE_NOT_FOUND', `There is no file format \`${name}\`. ${hint}`);
}

export const runSurvey: Surveyor = async (survey) => (await loadFormat(survey.format)).survey!(survey);

/** Here `schema` includes the partition columns. */
export type SplitRequest = ReadRequest & Readonly<{ format: string; partitionColumnCount: number }>;

/** Checks the file's version after reading each batch and before giving it, so no row of a changed file gets out. */
export async function* readSplit(request: SplitRequest): AsyncIterable<Batch> {
  const { split, schema, ordinals } = request;
  const storedCount = schema.length - request.partitionColumnCount;
  const format = await loadFormat(request.format);
  try {
    for await (const { rowCount, columns } of format.read({
      ...request,
      schema: schema.slice(0, storedCount),
      ordinals: ordinals.filter((ordinal) => ordinal < storedCount),
    })) {
      await assertUnchanged(split.file);
      const stored = [...columns];
      const partitionColumn = (ordinal: number) =>
        indexedVector(
          vectorOf([split.partitionValues[ordinal - storedCount]], schema[ordinal].type),
          new Uint8Array(rowCount),
        );
      yield {
        rowCount,
        columns: ordinals.map((ordinal) => (ordinal < storedCount ? stored.shift()! : partitionColumn(ordinal))),
      };
    }
  } catch (error) {
    await assertUnchanged(split.file);
    throw unreadable(split.file.path, error);
  }
  await assertUnchanged(split.file);
}
