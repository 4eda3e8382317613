// The file formats by name, each loaded on first use.

import { SqlError } from '../core/errors.js';
import type { QualifiedName } from '../logical/syntax.js';
import { hintFor } from './file-names.js';
import type { FileFormat, Surveyor } from './format.js';

const LOADERS = new Map<string, () => Promise<{ format: FileFormat }>>([
  ['parquet', () => import('./parquet/format.js')],
  ['arrow', () => import('./arrow-format.js')],
  ['sqlite', () => import('./sqlite-format.js')],
  ['xlsx', () => import('./xlsx/format.js')],
  ['csv', () => import('./csv/format.js')],
  ['json', () => import('./json/format.js')],
  ['text', () => import('./text-format.js')],
  ['hive', () => import('./hive/format.js')],
  ['binaryfile', () => import('./binary-format.js')],
  ['spark', () => import('./spark-format.js')],
]);

/** Sources that Spark has, or commonly gets from a library, and that Hearth lacks. */
const REFUSED = new Map([
  ['orc', 'ORC files'],
  ['avro', 'Avro files'],
  ['xml', 'XML files'],
  ['sequencefile', "Hadoop's sequence files"],
  ['rcfile', "Hive's RCFiles"],
  ['hiveserde', "Files in Hive's other SerDes than LazySimpleSerDe, OpenCSVSerde and those for JSON and Parquet"],
  ['iceberg', 'Iceberg tables'],
  ['hudi', 'Hudi tables'],
  ['jdbc', 'JDBC sources'],
  ['kafka', 'Kafka topics'],
]);

/** Spark also knows a source by its package or class, such as `com.databricks.spark.csv`. */
const IN_CLASS_NAME = /\.(parquet|csv|json|text|binaryfile|orc|avro|xml|jdbc|delta|iceberg|hudi)(\.|$)/;

export function formatNamed(name: string): string {
  const key = name.toLowerCase();
  return IN_CLASS_NAME.exec(key)?.[1] ?? key;
}

/** Whether the name is like ``parquet.`path` ``. That includes the formats that are refused by name. */
export function isPathName(parts: QualifiedName): boolean {
  const format = formatNamed(parts[0]);
  const isRead = format === 'delta' || (LOADERS.has(format) && format !== 'spark' && format !== 'hive');
  return parts.length === 2 && (isRead || REFUSED.has(format) || hintFor(format) !== undefined);
}

/** Delta Lake is no format of files, but a log over Parquet. */
export async function assertReadableFormat(name: string): Promise<void> {
  if (formatNamed(name) !== 'delta') await loadFormat(name);
}

export async function loadFormat(name: string): Promise<FileFormat> {
  const key = formatNamed(name);
  const load = LOADERS.get(key);
  if (load) return (await load()).format;
  if (REFUSED.has(key))
    throw new SqlError(
      'DATA_SOURCE_NOT_FOUND',
      `${REFUSED.get(key)} (\`${name}\`) are not supported. Convert the data to Parquet.`,
    );
  const hint = hintFor(key) ?? `There are ${[...LOADERS.keys(), 'delta'].join(', ')}.`;
  throw new SqlError('DATA_SOURCE_NOT_FOUND', `There is no file format \`${name}\`. ${hint}`);
}

export const runSurvey: Surveyor = async (survey) => (await loadFormat(survey.format)).survey!(survey);
