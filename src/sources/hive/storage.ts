// From Hive's names for how a table is stored, a file format and a SerDe, to a format of ours.
import type { Options } from '../../logical/syntax.js';

const SERDE_FORMATS: readonly (readonly [serde: RegExp, format: string])[] = [
  [/\.(LazySimpleSerDe|OpenCSVSerde)$/, 'hive'],
  [/\.ParquetHiveSerDe$/, 'parquet'],
  [/\.JsonSerDe$/i, 'json'],
  [/\.OrcSerde$/, 'orc'],
  [/\.AvroSerDe$/, 'avro'],
  [/ColumnarSerDe$/, 'rcfile'],
];

const INPUT_FORMATS = /(parquet|orc|avro|sequencefile|rcfile)\w*InputFormat$/i;

/** Hive hands a table's properties to its SerDe, so these say how the files are read. */
const READING_PROPERTY =
  /^(skip\.(header|footer)\.line\.count|serialization\..+|\w+\.delim|(separator|quote|escapeMark)char)$/;

export const isOpenCsv = ({ serde = '' }: Options) => serde.endsWith('.OpenCSVSerde');

/**
 * Takes the options `fileFormat`, `inputFormat` and `serde` of a table that is `USING hive`. The format `hive` is its
 * text, and `hiveserde` stands for a SerDe that we do not know.
 */
export function formatOfHiveTable({ fileformat = 'textfile', inputformat, serde }: Options): string {
  const container = (INPUT_FORMATS.exec(inputformat ?? '')?.[1] ?? fileformat).toLowerCase();
  if (container !== 'textfile') return container;
  if (serde === undefined) return 'hive';
  return SERDE_FORMATS.find(([pattern]) => pattern.test(serde))?.[1] ?? 'hiveserde';
}

export function withReadingProperties(format: string, options: Options, properties: Options = {}): Options {
  if (format !== 'hive') return options;
  const named = Object.entries(properties).map(([name, value]) => [name.toLowerCase(), value]);
  return { ...options, ...Object.fromEntries(named.filter(([name]) => READING_PROPERTY.test(name))) };
}
