// The file formats by name, each loaded on first use.

import { SqlError } from '../core/errors.js';
import { hintFor } from './file-names.js';
import type { FileFormat, Surveyor } from './format.js';

const LOADERS = new Map<string, () => Promise<{ format: FileFormat }>>([
  ['parquet', () => import('./parquet/format.js')],
  ['arrow', () => import('./arrow-format.js')],
  ['sqlite', () => import('./sqlite-format.js')],
  ['csv', () => import('./csv/format.js')],
  ['json', () => import('./json/format.js')],
  ['text', () => import('./text-format.js')],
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
