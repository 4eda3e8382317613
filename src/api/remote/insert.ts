// `session.insert()` against a Hearth server. The values are converted here, and the table's defaults added there.

import { arrow } from '../../columnar/arrow-library.js';
import type { TimeZone } from '../../core/time-zone.js';
import type { Field } from '../../core/types.js';
import type { Message } from '../../remote/protocol.js';
import { ipcOfRows } from '../../remote/rows.js';
import type { TakenRows } from '../inserted-rows.js';
import { objectReaderOf } from '../inserted-rows.js';

/** `columns` are those of the table. */
export function insertCommandOf(
  table: string,
  rows: TakenRows,
  columns: readonly Field[],
  zone: () => TimeZone,
): Message {
  if (!Array.isArray(rows)) return { insert: { table, rows: arrow().tableToIPC(rows, 'stream') } };
  const given = rows.map(objectReaderOf(columns, zone));
  const values = given.map((row) => Array.from(row, (value) => value ?? null));
  const omitted = columns.map((_, place) => Uint8Array.from(given, (row) => Number(row[place] === undefined)));
  return { insert: { table, rows: ipcOfRows(values, columns), omitted } };
}
