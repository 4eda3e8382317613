// The contents of managed tables in the catalog: writing what a commit changes, and reading it all back.

import {
  difference,
  joinedSets,
  type RowSet,
  RowSetBuilder,
  rowRange,
  runCountOf,
  runEnd,
  runFirst,
  sizeOf,
  within,
} from '../core/row-set.js';
import {
  type DataFile,
  emptyContents,
  type Segment,
  type Series,
  segmentsOverlapping,
  type TableContents,
  withSeries,
} from '../tables/contents.js';
import type { FileSegment, Journal } from '../tables/editor.js';
import { type ManagedTable, storedTypesOf } from '../tables/stored-columns.js';
import { decodeRows, type JsonRow } from '../tables/tail-rows.js';
import type { Store } from './store.js';

/** Marks are stored by pages of this many numbers, so that deleting a row rewrites little. */
const PAGE_NUMBERS = 65_536;

const IN_SERIES = 'table_id = ? AND series = ?';

/** JSON that has, for each run, its distance from the run before and its length. */
function encodeNumbers(rows: RowSet): string {
  const lengths: number[] = [];
  let end = 0;
  for (let run = 0; run < runCountOf(rows); run++) {
    lengths.push(runFirst(rows, run) - end, runEnd(rows, run) - runFirst(rows, run));
    end = runEnd(rows, run);
  }
  return JSON.stringify(lengths);
}

function decodeNumbers(json: string): RowSet {
  const lengths: number[] = JSON.parse(json);
  const rows = new RowSetBuilder();
  let end = 0;
  for (let i = 0; i < lengths.length; i += 2) {
    const first = end + lengths[i];
    end = first + lengths[i + 1];
    rows.add(first, end);
  }
  return rows.build();
}

function pagesOf(rows: RowSet): Set<number> {
  const pages = new Set<number>();
  for (let run = 0; run < runCountOf(rows); run++)
    for (let page = Math.floor(runFirst(rows, run) / PAGE_NUMBERS); page * PAGE_NUMBERS < runEnd(rows, run); page++)
      pages.add(page);
  return pages;
}

function marksOnPage(series: Series, page: number): RowSet {
  const first = page * PAGE_NUMBERS;
  const end = first + PAGE_NUMBERS;
  const segments = segmentsOverlapping(series, first, end);
  return joinedSets(segments.map(({ stored, live }) => difference(within(stored, first, end), live)));
}

/** Its methods must be called within a transaction. */
export class TableJournal implements Journal {
  constructor(
    private readonly store: Store,
    private readonly tableId: string,
  ) {}

  putVersion({ version, lastSeriesId }: TableContents): void {
    this.store.run('REPLACE INTO versions VALUES (?, ?, ?)', this.tableId, version, lastSeriesId);
  }

  putSeries({ id, partition, end }: Series): void {
    this.store.run('REPLACE INTO series VALUES (?, ?, ?, ?)', this.tableId, id, JSON.stringify(partition), end);
  }

  dropSeries({ id }: Series): void {
    for (const part of ['series', 'tails', 'marks'])
      this.store.run(`DELETE FROM ${part} WHERE ${IN_SERIES}`, this.tableId, id);
  }

  putFile({ id }: Series, { file, first, end, byteCount, stored }: FileSegment): void {
    const place = [this.tableId, id, first, end];
    const details = [byteCount, file.lastColumnId, file.columnCount, encodeNumbers(stored)];
    this.store.run("REPLACE INTO files VALUES (?, 'live', ?, ?, ?, ?, ?, ?, ?, ?)", file.name, ...place, ...details);
  }

  retireFile({ name }: Pick<DataFile, 'name'>): void {
    this.store.run("REPLACE INTO files (name, state) VALUES (?, 'retired')", name);
  }

  putTail({ id }: Series, first: number, json: string): void {
    this.store.run('INSERT INTO tails VALUES (?, ?, ?, ?)', this.tableId, id, first, json);
  }

  dropTail({ id }: Series, first: number, end: number): void {
    const sql = `DELETE FROM tails WHERE ${IN_SERIES} AND first_row >= ? AND first_row < ?`;
    this.store.run(sql, this.tableId, id, first, end);
  }

  putMarks(series: Series, changed: RowSet): void {
    for (const page of pagesOf(changed)) {
      const marks = marksOnPage(series, page);
      const key = [this.tableId, series.id, page];
      if (sizeOf(marks) > 0) this.store.run('REPLACE INTO marks VALUES (?, ?, ?, ?)', ...key, encodeNumbers(marks));
      else this.store.run(`DELETE FROM marks WHERE ${IN_SERIES} AND page = ?`, ...key);
    }
  }

  dropTable(): void {
    for (const part of ['versions', 'series', 'tails', 'marks'])
      this.store.run(`DELETE FROM ${part} WHERE table_id = ?`, this.tableId);
    this.store.run("UPDATE files SET state = 'retired' WHERE state = 'live' AND table_id = ?", this.tableId);
  }
}

type SeriesRow = Readonly<{ series: number; partition_values: string; end_row: number }>;
type TailRow = Readonly<{ first_row: number; json: string }>;
type FileRow = Readonly<
  Record<'name' | 'numbers', string> &
    Record<'first_row' | 'end_row' | 'byte_count' | 'last_column_id' | 'column_count', number>
>;

function fileSegmentOf(row: FileRow): Segment {
  const stored = decodeNumbers(row.numbers);
  const file = { name: row.name, lastColumnId: row.last_column_id, columnCount: row.column_count };
  return { first: row.first_row, end: row.end_row, stored, live: stored, byteCount: row.byte_count, file };
}

/** Commits whose numbers follow one another become one segment. */
function tailSegmentsOf(commits: readonly TailRow[], table: ManagedTable): Segment[] {
  const runs: { first: number; rows: JsonRow[]; byteCount: number }[] = [];
  for (const { first_row: first, json } of commits) {
    const last = runs.at(-1);
    if (!last || last.first + last.rows.length !== first) runs.push({ first, rows: [], byteCount: 0 });
    const run = runs.at(-1)!;
    for (const row of JSON.parse(json)) run.rows.push(row);
    run.byteCount += json.length;
  }
  return runs.map(({ first, rows, byteCount }) => {
    const end = first + rows.length;
    const stored = rowRange(first, end);
    return { first, end, stored, live: stored, byteCount, batch: decodeRows(rows, storedTypesOf(table)) };
  });
}

function readSeries(store: Store, table: ManagedTable, row: SeriesRow): Series {
  const select = <Row>(sql: string) => store.all<Row>(sql, table.id, row.series);
  const files = select<FileRow>(`SELECT * FROM files WHERE state = 'live' AND ${IN_SERIES}`);
  const commits = select<TailRow>(`SELECT first_row, json FROM tails WHERE ${IN_SERIES} ORDER BY first_row`);
  const pages = select<{ numbers: string }>(`SELECT numbers FROM marks WHERE ${IN_SERIES} ORDER BY page`);
  const marks = joinedSets(pages.map(({ numbers }) => decodeNumbers(numbers)));
  const segments = [...files.map(fileSegmentOf), ...tailSegmentsOf(commits, table)]
    .sort((a, b) => a.first - b.first)
    .map((segment) => ({ ...segment, live: difference(segment.stored, marks) }));
  const end = Math.max(row.end_row, segments.at(-1)!.end);
  return { id: row.series, partition: JSON.parse(row.partition_values), end, segments };
}

export function readContents(store: Store, table: ManagedTable): TableContents {
  type VersionRow = Readonly<{ version: string; last_series: number }>;
  const [head] = store.all<VersionRow>('SELECT version, last_series FROM versions WHERE table_id = ?', table.id);
  if (!head) return emptyContents();
  let contents: TableContents = { ...emptyContents(), version: head.version, lastSeriesId: head.last_series };
  for (const row of store.all<SeriesRow>('SELECT * FROM series WHERE table_id = ?', table.id)) {
    const series = readSeries(store, table, row);
    contents = withSeries(contents, series, [], series.segments);
  }
  return contents;
}
