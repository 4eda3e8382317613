// The tables that dot commands print about the store.

import { contentsOf } from '../cache/entry.js';
import { bytesText, countText, durationText } from '../core/quantities.js';
import { type DataType, isNested, isNumeric, typeName } from '../core/types.js';
import type { QueryOptions } from '../engine/statement-runner.js';
import { identifierSql } from '../logical/expression-sql.js';
import type { Inspector, Relation } from './inspector.js';
import type { Excerpt } from './tables/fit.js';
import type { Cell } from './tables/grid.js';

const left = (...names: string[]) => names.map((name) => ({ name }));
const right = (...names: string[]) => names.map((name) => ({ name, isRightAligned: true }));

export const nameSql = ({ name }: Relation) => name.map(identifierSql).join('.');

/** A query as it is; otherwise a name, a quoted path or whatever else FROM takes. */
const queryOf = (source: string) =>
  /^(select|with|values|table|from)\s/i.test(source) ? source : `SELECT * FROM ${source}`;

export const tablesReport = async (inspector: Inspector): Promise<Excerpt> => ({
  columns: left('name', 'kind', 'cached'),
  rows: (await inspector.relations()).map((relation) => [
    nameSql(relation),
    relation.kind,
    relation.entry?.spec.level.name ?? '',
  ]),
});

export async function schemaReport(inspector: Inspector, source: string): Promise<Excerpt> {
  const columnsOf = async (from: string) =>
    (await inspector.schemaOf(queryOf(from))).map(({ name, type, nullable }) => [
      name,
      typeName(type) + (nullable ? '' : ' not null'),
    ]);
  if (source) return { columns: left('column', 'type'), rows: await columnsOf(source) };
  const rows: Cell[][] = [];
  for (const name of (await inspector.relations()).map(nameSql)) {
    const columns = await columnsOf(name).catch((error: Error) => [['', error.message]]);
    rows.push(...columns.map((column, i) => [i === 0 ? name : '', ...column]));
  }
  return { columns: left('table', 'column', 'type'), rows };
}

export const cacheReport = ({ engine }: Inspector): Excerpt => ({
  columns: [...left('name', 'level'), ...right('cached', 'rows', 'memory', 'disk', 'hits', 'saved')],
  rows: engine.cache.entries.map((entry) => {
    const { blocks, rowCount, memoryBytes, diskBytes } = contentsOf(entry);
    return [
      engine.nameOf(entry),
      entry.spec.level.name,
      `${blocks.filter(Boolean).length}/${blocks.length}`,
      countText(rowCount),
      bytesText(memoryBytes),
      bytesText(diskBytes),
      countText(entry.usage.hits),
      durationText(entry.usage.savedMs),
    ];
  }),
});

const MEAN_DIGITS = 6;

/** The aggregates for one column, in the order of the report's columns. */
function measuresOf(column: string, type: DataType): string[] {
  const isComparable = !isNested(type) && !['void', 'binary', 'calendarInterval'].includes(type.kind);
  const when = (applies: boolean, sql: string) => (applies ? `CAST(${sql} AS STRING)` : "''");
  return [
    `count(*) - count(${column})`,
    when(isComparable, `count(DISTINCT ${column})`),
    when(isComparable, `min(${column})`),
    when(isComparable, `max(${column})`),
    when(isNumeric(type), `avg(double(${column}))`),
    when(isNumeric(type), `stddev(${column})`),
  ];
}

/** Reads the source once. */
export async function summaryReport(
  inspector: Inspector,
  source: string,
  options: QueryOptions,
): Promise<Excerpt & Readonly<{ rowCount: number }>> {
  const schema = await inspector.schemaOf(queryOf(source));
  const measures = schema.map(({ type }, i) => measuresOf(`c${i}`, type));
  const sql = `SELECT count(*), ${measures.flat().join(', ')} FROM (${queryOf(source)}\n) AS t(${schema.map((_, i) => `c${i}`)})`;
  const [[rowCount, ...values]] = (await inspector.session.query(sql, options)).arrays() as [[number, ...Cell[]]];
  const count = (text: Cell) => (text === '' ? '' : countText(Number(text)));
  const rounded = (text: Cell) => text && String(Number(Number(text).toPrecision(MEAN_DIGITS)));
  const rows = schema.map(({ name, type }, i) => {
    const [nulls, distinct, min, max, mean, deviation] = values.slice(i * measures[i].length);
    return [name, typeName(type), count(nulls), count(distinct), min, max, rounded(mean), rounded(deviation)];
  });
  const columns = [
    ...left('column', 'type'),
    ...right('nulls', 'distinct'),
    ...left('min', 'max'),
    ...right('mean', 'stddev'),
  ];
  return { columns, rows, rowCount };
}
