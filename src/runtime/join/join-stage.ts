// Runs the build side of a join, and adds the probe to the other side's pipelines.

import { sliceBatch } from '../../columnar/select.js';
import { numberVector } from '../../columnar/vector.js';
import { BOOLEAN, field, isNumberLike } from '../../core/types.js';
import { call } from '../../logical/build.js';
import { idsOf, literal, newColumn } from '../../logical/expression.js';
import {
  buildInputOf,
  type HashJoin,
  keepsUnmatchedProbeRows,
  probeInputOf,
  probeKeysOf,
  tracksBuildRows,
} from '../../physical/plan.js';
import { allIn, CHUNK_ROWS, GUESSED_COLUMN_BYTES } from '../exchange/chunks.js';
import { asOnePartition, type Shuffled, shuffle } from '../exchange/shuffle.js';
import type { Holding } from '../memory/holding.js';
import type { OpenMorsel } from '../pipeline/pipeline.js';
import {
  append,
  concatenated,
  type Morsel,
  type Pipeline,
  pipelineOf,
  projected,
  rowCountOf,
  sourceRowsOf,
} from '../pipeline/pipeline.js';
import { morselOf } from '../pipeline/scans.js';
import { dispatch } from '../scheduler/dispatch.js';
import type { Execution } from '../scheduler/execution.js';
import { overlapping } from '../scheduler/stage.js';
import { joinByBuckets, TABLE_BYTES_PER_ROW, tableBytesOf } from './bucket-join.js';
import { buildSharesOf, tableOfShares, wholeShare } from './build-shares.js';
import type { BuildShare } from './join-build.js';
import { type JoinFilter, sourceColumn } from './join-filters.js';
import type { JoinTable } from './join-table.js';
import { storedColumnsOf } from './join-table.js';

type Built = Readonly<{ table: JoinTable; holding: Holding }>;

/** Filtering this many rows on one thread takes less time than a stage of its own. */
const MAX_DIRECT_ROWS = 50_000;

/** `done` resolves once all morsels have run. Tasks start in order, so a later one may wait for it. */
function watched(original: readonly Pipeline[]): { pipelines: Pipeline[]; done: Promise<unknown> } {
  const runs: Promise<void>[] = [];
  const watch = (morsel: Morsel): Morsel => {
    let onDone = () => {};
    let onFailed = (_error: unknown) => {};
    runs.push(
      new Promise((resolve, reject) => {
        onDone = resolve;
        onFailed = reject;
      }),
    );
    const open = async (): Promise<OpenMorsel> => {
      const opened = await morsel.open();
      return {
        ...opened,
        onDone() {
          opened.onDone?.();
          onDone();
        },
      };
    };
    return {
      ...morsel,
      open,
      onFailed(error) {
        morsel.onFailed?.(error);
        onFailed(error);
      },
    };
  };
  const pipelines = original.map((pipeline) => ({ ...pipeline, morsels: pipeline.morsels.map(watch) }));
  const done = Promise.all(runs);
  // The task that failed reports it, whether or not another one waits here.
  done.catch(() => {});
  return { pipelines, done };
}

/** For reading a morsel a second time. */
const uncounted = (morsel: Morsel): Morsel => ({
  ...morsel,
  open: async () => ({ ...(await morsel.open()), onDone: undefined }),
});

/**
 * A join that spills computes all of its rows before it gives one, and without keys those may be too many to wait for.
 * The others without keys have one bucket, which is built in parts.
 */
const maySpill = ({ keys, alternatives, joinType }: HashJoin) =>
  keys.length > 0 ||
  joinType === 'semi' ||
  joinType === 'anti' ||
  (alternatives !== undefined && joinType !== 'mark' && joinType !== 'single');

export class JoinStage {
  /** The join as it travels to workers. */
  readonly #spec: HashJoin;

  constructor(
    private readonly plan: HashJoin,
    private readonly workFactor: number,
    private readonly execution: Execution,
    /** Whether the probe side must stay as it is cut, even if the table does not fit. */
    private readonly keepsPartitions: boolean,
  ) {
    this.#spec = { ...plan, inputs: [] };
  }

  async run(
    buildRows: Promise<readonly Pipeline[]>,
    prepareProbe: (filters: readonly JoinFilter[]) => Promise<Pipeline[]>,
  ): Promise<Pipeline[]> {
    const { plan, execution } = this;
    const building = buildRows.then((rows) => this.#buildInTurn(rows));
    // The probe side gets on with its own joins meanwhile, and waits only where one of these filters arrives.
    const filters = probeKeysOf(plan).flatMap((key, i): JoinFilter[] => {
      const column = sourceColumn(key);
      if (!column || !isNumberLike(column.type) || keepsUnmatchedProbeRows(plan)) return [];
      const bitmap = building.then((built) => ('table' in built ? built.table.bitmaps[i] : undefined));
      // If the build fails, that is reported below, whether or not anything waits for the bitmap.
      bitmap.catch(() => {});
      return [{ column, bitmap, isMandatory: false }];
    });
    const [built, probeRows] = await overlapping([() => building, () => prepareProbe(filters)] as const, execution);
    if ('table' in built) return this.#probe(built, probeRows);
    const joinInMemory = async (join: HashJoin, rows: Pipeline, bucketRows: Pipeline[]) => {
      const stage = new JoinStage(join, this.workFactor, execution, false);
      return stage.#probe(await stage.#build(rows), bucketRows);
    };
    return joinByBuckets(plan, built, probeRows, joinInMemory, execution);
  }

  #buildInTurn(rows: readonly Pipeline[]): Promise<Built | Shuffled> {
    const { runtime, account, cancellation } = this.execution;
    return runtime.admission.withRoomFor(this.#guessedBytes(rows), account, cancellation, () =>
      this.#buildIfItFits(rows),
    );
  }

  #guessedBytes(rows: readonly Pipeline[]): number {
    const rowCount = rows.reduce((sum, pipeline) => sum + (sourceRowsOf([pipeline]) * pipeline.workPerRow || 0), 0);
    return rowCount * (TABLE_BYTES_PER_ROW + buildInputOf(this.plan).output.length * GUESSED_COLUMN_BYTES);
  }

  async #buildIfItFits(rows: readonly Pipeline[]): Promise<Built | Shuffled> {
    const { plan, execution } = this;
    if (this.#canBuildDirectly(rows)) return this.#build(rows[0]);
    const collected = await shuffle(rows, buildInputOf(plan).output, { kind: 'none' }, execution);
    const fits = tableBytesOf(allIn(collected.chunks)) <= execution.maxTableBytes;
    return fits || !maySpill(plan) || this.keepsPartitions ? this.#build(asOnePartition(collected)[0]) : collected;
  }

  #canBuildDirectly(pipelines: readonly Pipeline[]): boolean {
    if (pipelines.length !== 1) return false;
    const [{ morsels, steps, workPerRow }] = pipelines;
    const rowCount = sourceRowsOf(pipelines) * workPerRow;
    return (
      this.#guessedBytes(pipelines) <= this.execution.maxTableBytes &&
      !morsels.some(({ isExpensive }) => isExpensive) &&
      (morsels.length <= 1 ||
        rowCount <= MAX_DIRECT_ROWS ||
        (steps.length === 0 && morsels.every(({ isInMemory }) => isInMemory)))
    );
  }

  async #build(source: Pipeline): Promise<Built> {
    const { execution, plan } = this;
    const holding = execution.newHolding();
    const input = buildInputOf(plan).output;
    const pipeline = { ...source, workPerRow: source.workPerRow * this.workFactor };
    const { length: columnCount } = storedColumnsOf(plan, input);
    // Each task of a shared build reads all the rows, which must therefore cost nothing to read.
    const isAtHand = source.steps.length === 0 && source.morsels.every(({ isInMemory }) => isInMemory);
    const shares = isAtHand
      ? buildSharesOf(plan, columnCount, rowCountOf(source.morsels), execution.runtime.workers.threads, holding)
      : [wholeShare(columnCount)];
    const buildShare = async (share: BuildShare, i: number) => {
      const morsels = i === 0 ? source.morsels : source.morsels.map(uncounted);
      const sink = { kind: 'joinTable', input, join: this.#spec, share } as const;
      return (await dispatch({ pipeline, morsels, holding }, sink, execution)).output;
    };
    const table = tableOfShares(shares, await Promise.all(shares.map(buildShare)));
    for (const used of source.holdings) used.free();
    return { table, holding };
  }

  #probe({ table, holding }: Built, probeRows: readonly Pipeline[]): Pipeline[] {
    const { plan } = this;

    const matched = tracksBuildRows(plan)
      ? holding.allocate(table.rowCount).subarray(0, table.rowCount).fill(0)
      : undefined;
    const step = {
      ...this.#spec,
      input: probeInputOf(plan).output,
      build: { table: { ...table, bitmaps: [] }, input: storedColumnsOf(plan, buildInputOf(plan).output), matched },
    };
    const workFactor = Math.max(1, table.maxMatches) * this.workFactor;
    if (!matched) return append(probeRows, step, workFactor, holding);
    const { pipelines, done } = watched(append(probeRows, step, workFactor));
    return concatenated([pipelines, this.#remainingBuildRows({ table, holding }, matched, done)]);
  }

  /** The build rows that the join gives once probing is over. */
  #remainingBuildRows({ table, holding }: Built, flags: Uint8Array, probed: Promise<unknown>): Pipeline[] {
    const { plan } = this;
    const matched = newColumn(field('matched', BOOLEAN, false));
    const input = [...storedColumnsOf(plan, buildInputOf(plan).output), matched];
    const buildIds = idsOf(input);
    const all = { rowCount: Number.POSITIVE_INFINITY, columns: [...table.columns, numberVector(flags)] };
    const morsels = Array.from({ length: Math.ceil(table.rowCount / CHUNK_ROWS) }, (_, i) =>
      morselOf([sliceBatch(all, i * CHUNK_ROWS, Math.min(table.rowCount, (i + 1) * CHUNK_ROWS))], i),
    );
    const condition = plan.joinType === 'semi' ? matched : call('not', matched);
    const items = plan.output.map((column) => ({
      column,
      expr: buildIds.has(column.id) ? column : literal(null, column.type),
    }));
    const filtered = append(
      pipelineOf(
        morsels.map((morsel) => ({ ...morsel, open: () => this.execution.waitFor(probed).then(morsel.open) })),
        holding,
      ),
      {
        kind: 'Filter',
        inputs: [],
        input,
        output: input,
        condition,
      },
    );
    return projected(filtered, input, items);
  }
}
