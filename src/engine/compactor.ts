// Writes the small commits and small files of managed tables into large files, on a worker.
// It takes no writer's turn and changes no rows, so readers, writers and caches go on as they were.

import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Catalog, type Change, contentsOf } from '../catalog/catalog.js';
import type { TableDefinition } from '../catalog/definitions.js';
import type { RetiredFiles } from '../catalog/retired-files.js';
import { cancelled } from '../core/errors.js';
import { settledOrLate } from '../core/pauses.js';
import { joinedSets } from '../core/row-set.js';
import type { Execution } from '../runtime/scheduler/execution.js';
import type { WorkerPool } from '../runtime/scheduler/worker-pool.js';
import { bytesOf, dueRewrites, type Rewrite, tailsOf } from '../tables/compaction-plan.js';
import { type Series, segmentsOverlapping } from '../tables/contents.js';
import { dataFileOf, storageKeyOf } from '../tables/stored-columns.js';
import { newFileName, STORED_FORMAT, storedFieldsOf } from '../tables/table-files.js';
import type { TableReaders } from './providers/managed.js';
import { Turns } from './turns.js';

export type CompactorServices = Readonly<{
  catalog: Catalog;
  retiredFiles: RetiredFiles;
  workers: WorkerPool;
  readers: TableReaders;
}>;

/** The rows of a series from the first number of a rewrite up to its last. */
type Job = Readonly<{ tableId: string; seriesId: number; first: number; end: number }>;

/** Above this, a table's largest tails go to files though none is full. That happens with many partitions. */
const MAX_TAIL_BYTES = 4 << 20;
/** Above this, writers wait for compaction to catch up. */
const OVERLOAD_TAIL_BYTES = 16 << 20;
/** A job that failed, as on a full disk, waits this long at first, and twice as long after each further failure. */
const FIRST_RETRY_MS = 1000;
const MAX_RETRY_MS = 600_000;
const CLOSE_GRACE_MS = 5000;

const jobOf = (tableId: string, { id }: Series, rewrite: Rewrite): Job => ({
  tableId,
  seriesId: id,
  first: rewrite[0].first,
  end: rewrite.at(-1)!.end,
});

const keyOf = ({ tableId, seriesId, first }: Job) => `${tableId} ${seriesId} ${first}`;

export class Compactor {
  /** The series that have changed since they were last found to need nothing, by the id of their table. */
  readonly #changed = new Map<string, Set<number>>();
  readonly #failures = new Map<string, Readonly<{ waitMs: number; retryAt: number }>>();
  /** Two jobs on one table never overlap. */
  readonly #turns = new Turns();
  #background: Promise<void> | undefined;
  #isClosed = false;

  constructor(private readonly services: CompactorServices) {}

  /** Looks for work after a commit has changed these series. */
  noteChange(tableId: string, seriesIds: ReadonlySet<number>): void {
    if (!this.#changed.has(tableId)) this.#changed.set(tableId, new Set());
    for (const id of seriesIds) this.#changed.get(tableId)!.add(id);
    if (!this.#background && this.#nextJob()) this.#background = this.#work();
  }

  /** A writer waits for this first, so that it cannot outrun compaction for good. */
  async roomFor(tableId: string): Promise<void> {
    const isOverloaded = () => contentsOf(this.services.catalog.snapshot, tableId).tailBytes > OVERLOAD_TAIL_BYTES;
    while (this.#background && isOverloaded()) await sleep(10);
  }

  /** Does now what `plan` asks for in each series, as the table is when its turn comes. */
  async rewriteNow(
    tableId: string,
    plan: (series: Series, table: TableDefinition) => Rewrite[],
    execution: Execution,
  ): Promise<void> {
    const work = async () => {
      for (let isDone = false; !isDone; ) {
        const table = this.#tableOf(tableId);
        if (!table) return;
        const all = contentsOf(this.services.catalog.snapshot, tableId).series.values();
        const jobs = all.flatMap((series) => plan(series, table).map((rewrite) => jobOf(tableId, series, rewrite)));
        isDone = true;
        for (const job of jobs) if (!(await this.#rewrite(job, execution))) isDone = false;
      }
    };
    await this.#turns.take(tableId, work, execution);
  }

  /** Goes on briefly, or a program that opens the store for each insert would never get a job done. */
  async close(): Promise<void> {
    const { catalog, workers } = this.services;
    if (this.#background && catalog.isDurable) await settledOrLate(this.#background, CLOSE_GRACE_MS);
    this.#isClosed = true;
    workers.cancel(this);
    await this.#background;
  }

  #tableOf(id: string): TableDefinition | undefined {
    return this.services.catalog.snapshot.objects.get(id) as TableDefinition | undefined;
  }

  async #work(): Promise<void> {
    for (let next = this.#nextJob(); next && !this.#isClosed; next = this.#nextJob()) {
      const { tableId } = next;
      // The table may have changed while OPTIMIZE had its turn.
      await this.#turns.take(tableId, () => this.#attempt(this.#nextJobOf(tableId)));
      // The table goes to the back of the queue, so that a busy one starves no other.
      const seriesIds = this.#changed.get(tableId);
      this.#changed.delete(tableId);
      if (seriesIds) this.#changed.set(tableId, seriesIds);
    }
    this.#background = undefined;
  }

  /** Nothing is lost by a failure. A later commit tries again, and OPTIMIZE reports the error. */
  async #attempt(job: Job | undefined): Promise<void> {
    if (!job) return;
    try {
      await this.#rewrite(job);
      this.#failures.delete(keyOf(job));
    } catch {
      const waitMs = Math.min(2 * (this.#failures.get(keyOf(job))?.waitMs ?? FIRST_RETRY_MS / 2), MAX_RETRY_MS);
      this.#failures.set(keyOf(job), { waitMs, retryAt: performance.now() + waitMs });
    }
  }

  #nextJob(): Job | undefined {
    for (const tableId of this.#changed.keys()) {
      const job = this.#nextJobOf(tableId);
      if (job) return job;
      this.#changed.delete(tableId);
    }
    return undefined;
  }

  #nextJobOf(tableId: string): Job | undefined {
    const contents = contentsOf(this.services.catalog.snapshot, tableId);
    const mayRun = (job: Job) => (this.#failures.get(keyOf(job))?.retryAt ?? 0) <= performance.now();
    const seriesIds = this.#changed.get(tableId) ?? new Set();
    for (const id of seriesIds) {
      const series = contents.series.get(id);
      const job =
        series &&
        dueRewrites(series)
          .map((rewrite) => jobOf(tableId, series, rewrite))
          .find(mayRun);
      if (job) return job;
      seriesIds.delete(id);
    }
    if (contents.tailBytes <= MAX_TAIL_BYTES) return undefined;
    const tails = contents.series.values().flatMap((series) => tailsOf(series).map((tail) => ({ series, tail })));
    const { series, tail } = tails.reduce((a, b) => (bytesOf(b.tail) > bytesOf(a.tail) ? b : a));
    return [jobOf(tableId, series, tail)].find(mayRun);
  }

  /** Gives false if the table's columns changed meanwhile, so that the new file is of no use. */
  async #rewrite(job: Job, execution?: Execution): Promise<boolean> {
    const { catalog, retiredFiles } = this.services;
    const table = this.#tableOf(job.tableId);
    const series = contentsOf(catalog.snapshot, job.tableId).series.get(job.seriesId);
    const segments = segmentsOverlapping(series, job.first, job.end);
    if (!table || !series || segments.length === 0) return true;
    const name = newFileName();
    const reading = {};
    retiredFiles.hold(reading);
    try {
      const byteCount = await this.#writeFile(name, table, series, segments, execution);
      const now = this.#tableOf(job.tableId);
      if (!now || storageKeyOf(now) !== storageKeyOf(table)) {
        catalog.store.deleteFiles([name]);
        return false;
      }
      const { first, end } = jobOf(table.id, series, segments);
      const stored = joinedSets(segments.map(({ live }) => live));
      const written = { first, end, stored, byteCount, file: dataFileOf(name, table) };
      const rows: Change['rows'] = { table: now, edit: (editor) => editor.replaceRange(series.id, written) };
      const { retired, touchedSeries } = catalog.commit({ rows });
      retiredFiles.add(retired);
      this.noteChange(table.id, touchedSeries);
      return true;
    } catch (error) {
      catalog.store.deleteFiles([name]);
      throw error;
    } finally {
      retiredFiles.release(reading);
    }
  }

  /** Gives the size of the file. */
  async #writeFile(name: string, table: TableDefinition, series: Series, segments: Rewrite, execution?: Execution) {
    const { catalog, readers, workers } = this.services;
    const splits = await readers.readerOf(table, () => 'UTC').splitsOfSegments(series, segments);
    const schema = storedFieldsOf(table);
    const shared = {
      format: STORED_FORMAT,
      options: {},
      schema,
      partitionColumnCount: 0,
      ordinals: [...schema.keys()],
    };
    const reads = splits.map((split) => ({ ...shared, split: { ...split, statistics: undefined } }));
    if (execution?.isCancelled || this.#isClosed) throw cancelled();
    const path = catalog.store.reserveFile(name);
    const request = { reads, table, path, isDurable: catalog.isDurable };
    await workers.run(execution?.account ?? this, { kind: 'rewrite', request }, () => undefined);
    return statSync(path).size;
  }
}
