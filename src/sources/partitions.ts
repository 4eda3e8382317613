// Hive-style `key=value` folders.
import { SqlError } from '../core/errors.js';
import type { TimeZone } from '../core/time-zone.js';
import { UTC } from '../core/time-zone.js';
import type { DataType } from '../core/types.js';
import { BIGINT, DATE, DOUBLE, type Field, field, INT, isNumeric, STRING, TIMESTAMP, typeSql } from '../core/types.js';
import { formatValue } from '../core/value-text.js';
import type { Value } from '../core/values.js';
import { converterOf } from '../functions/cast/converters.js';
import type { TableFile } from './list-files.js';

const NULL_FOLDER = '__HIVE_DEFAULT_PARTITION__';

const percentEncoded = (text: string) => Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');
const escapeName = (text: string) =>
  text.replace(/[^ -~\u0080-\uffff]|["#%'*/:=?\\{[\]^]|^\.|^_(?=_HIVE_DEFAULT)/g, percentEncoded);
const unescapeName = (text: string) =>
  text.replace(/(%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());

/** Another spelling of a folder, which differs from those of other values by more than case. */
export const escapeLetters = (folder: string) =>
  folder.replace(/=.*/s, (value) => `=${percentEncoded(unescapeName(value.slice(1)))}`);

/** Windows forbids these characters in a name, and drops a space or a dot at its end. */
export const escapeForWindows = (folder: string) => folder.replace(/[<>|]|[ .]$/g, percentEncoded);

/** A TIMESTAMP is written as the clocks in `zone` show it, unless there is no zone or they show that time twice. */
function partitionText(value: Value, type: DataType, zone: TimeZone | undefined): string {
  const text = formatValue(value, type, zone ?? UTC);
  if (type.kind !== 'timestamp') return text;
  const readsBack = zone && zone.fromLocal(zone.toLocal(value as bigint)) === value;
  return readsBack ? text : `${formatValue(value, type, UTC)}Z`;
}

export const partitionFolder = ({ name, type }: Field, value: Value, zone?: TimeZone) =>
  `${escapeName(name)}=${value === null ? NULL_FOLDER : escapeName(partitionText(value, type, zone))}`;

function entriesOf(folders: readonly string[]): [name: string, text: string | null][] {
  return folders
    .filter((folder) => folder.indexOf('=') > 0)
    .map((folder) => {
      const name = folder.slice(0, folder.indexOf('='));
      const text = folder.slice(name.length + 1);
      return [unescapeName(name), text === NULL_FOLDER ? null : unescapeName(text)];
    });
}

/**
 * A column takes a type other than STRING only if every value reads back as it is written, so `007` stays text. Spark
 * takes any digits for a number.
 */
export function inferPartitionColumns(files: readonly TableFile[], zone: TimeZone, isLikeSpark = false): Field[] {
  // A name that is spelled in several cases keeps the first.
  const columns = new Map<string, Readonly<{ name: string; values: Set<string> }>>();
  for (const [name, text] of files.flatMap(({ folders }) => entriesOf(folders))) {
    const key = name.toLowerCase();
    if (!columns.has(key)) columns.set(key, { name, values: new Set() });
    if (text !== null) columns.get(key)!.values.add(text);
  }
  return [...columns.values()].map(({ name, values }) => {
    const fitting = [INT, BIGINT, DOUBLE, DATE, TIMESTAMP].find((type) => {
      const convert = converterOf(STRING, type, zone, true);
      const readsBack = (text: string) => partitionText(convert(text), type, zone) === text;
      const isSparkNumber = (text: string) => isLikeSpark && isNumeric(type) && /^[-+]?[\d.]+$/.test(text);
      const fits = (text: string) => convert(text) !== null && (readsBack(text) || isSparkNumber(text));
      return values.size > 0 && [...values].every(fits);
    });
    return field(name, fitting ?? STRING);
  });
}

/** The `key=value` folders of a partition, and the file that lies in them, if there is one. */
export type PartitionPlace = Readonly<{ folders: readonly string[]; file?: Readonly<{ path: string }> }>;

export function partitionValuesOf(
  { folders, file }: PartitionPlace,
  columns: readonly Field[],
  zone: TimeZone,
): Value[] {
  const entries = entriesOf(folders);
  return columns.map(({ name, type }) => {
    const text = entries.find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1] ?? null;
    const value = text === null ? null : converterOf(STRING, type, zone, true)(text);
    if (text !== null && value === null)
      throw new SqlError(
        'CAST_INVALID_INPUT',
        `The folder of ${file?.path ?? 'a partition'} gives ${name} the value '${text}', which is not a valid ${typeSql(type)}.`,
      );
    return value;
  });
}

/** One spelling for each partition, whose folders may say `k=01` or `K=1`, or a time in any zone. */
export function canonicalFolders(listed: PartitionPlace, columns: readonly Field[], zone: TimeZone): string[] {
  const names = new Set(entriesOf(listed.folders).map(([name]) => name.toLowerCase()));
  const values = partitionValuesOf(listed, columns, zone);
  return columns.flatMap((column, i) =>
    names.has(column.name.toLowerCase()) ? partitionFolder(column, values[i]) : [],
  );
}
