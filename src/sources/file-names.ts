// What a file's name says of its format.

import { SqlError } from '../core/errors.js';
import { nameOf } from './paths.js';

const FORMAT_EXTENSIONS = {
  parquet: 'parquet parq pq',
  csv: 'csv tsv psv tab tbl',
  json: 'json jsonl ndjson',
  arrow: 'arrow arrows feather ipc',
  sqlite: 'sqlite sqlite3 db db3',
  xlsx: 'xlsx xlsm',
};
const FORMATS = new Map(
  Object.entries(FORMAT_EXTENSIONS).flatMap(([format, extensions]) =>
    extensions.split(' ').map((extension) => [extension, format]),
  ),
);

const HINTS: readonly (readonly [extensions: RegExp, hint: string])[] = [
  [/^(xlsb?|ods|numbers)$/, 'Save the sheet as CSV or .xlsx.'],
  [/^excel$/, "The format of workbooks is called 'xlsx'."],
  [/^(orc|avro|xml|iceberg|hudi|duckdb)$/, 'Convert it to Parquet.'],
  [/^(zip|tar|tgz|7z|rar|bz2|xz|zst|lz4)$/, 'Unpack it first; CSV and JSON may be gzipped.'],
];
const NOT_DATA =
  /^(md|pdf|docx?|pptx?|html?|png|jpe?g|gif|svg|crc|sql|py|ipynb|sh|m?js|ts|ya?ml|toml|ini|bak|tmp|swp|\w+-(wal|shm|journal))$/;

const extensionOf = (path: string) => /\.([\w-]+)$/.exec(path.toLowerCase().replace(/\.gz$/, ''))?.[1] ?? '';

export const formatOfName = (path: string): string | undefined => FORMATS.get(extensionOf(path));
export const hintFor = (extension: string) => HINTS.find(([extensions]) => extensions.test(extension))?.[1];

export const readsAnyText = (format: string) => format === 'text' || format === 'hive';

/** Whether the name says that the file is something else than data in this format. A name may leave that open. */
export function isForeign(path: string, format: string): boolean {
  if (format === 'binaryfile') return false;
  // Excel keeps such a file beside a workbook that is open.
  if (format === 'xlsx' && nameOf(path).startsWith('~$')) return true;
  const extension = extensionOf(path);
  const named = formatOfName(path);
  if (named) return named !== format && !(readsAnyText(format) && (named === 'csv' || named === 'json'));
  const isText = format === 'csv' || format === 'json' || readsAnyText(format);
  // Archives may hold data, so skipping them in silence would lose rows.
  const isOtherKind = HINTS.slice(0, -1).some(([extensions]) => extensions.test(extension));
  return (
    isOtherKind ||
    NOT_DATA.test(extension) ||
    (extension === 'txt' && !isText) ||
    /^(readme|license|notes)(\.txt)?$/i.test(nameOf(path))
  );
}

/** Whether the name says that the file is data in this format, as Hearth, Spark and Hive name it. */
export const isOwn = (path: string, format: string) =>
  formatOfName(path) === format ||
  (readsAnyText(format) && /^part-.*\.txt(\.gz)?$/.test(nameOf(path))) ||
  /^(part-[\w-]+|\d+_\d+)$/.test(nameOf(path));

export function assertSupported(path: string, format?: string): void {
  const hint = format === 'binaryfile' ? undefined : hintFor(extensionOf(path));
  if (hint) throw new SqlError('DATA_SOURCE_NOT_FOUND', `The format of ${path} is not supported. ${hint}`);
}

/** The format of the files at `path`, which may be a folder or a pattern. */
export function formatOfFiles(path: string, files: readonly string[]): string {
  const formats = new Set(files.flatMap((file) => formatOfName(file) ?? []));
  // A workbook beside other data is usually a report on it, or the source that it was saved from.
  if (formats.size > 1 || files.some((file) => extensionOf(file) === 'txt' && !isForeign(file, 'csv')))
    formats.delete('xlsx');
  if (formats.size === 1) return [...formats][0];
  if (formats.size === 0) for (const file of files) assertSupported(file);
  if (formats.size === 0 && files.some((file) => extensionOf(file) === 'txt')) return 'csv';
  const problem =
    formats.size > 0 ? `${path} holds ${[...formats].join(' and ')} files` : `No file name at ${path} tells its format`;
  throw new SqlError('DATA_SOURCE_NOT_FOUND', `${problem}. Name one with the option \`format\`, such as 'csv'.`);
}
