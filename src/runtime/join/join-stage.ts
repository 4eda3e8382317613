// Runs the build side of a join, and adds the probe to the other side's pipelines.

import { sliceBatch } from '../../columnar/select.js';
import { numberVector } from '../../columnar/vector.js';
import { BOOLEAN, field } from '../../core/types.js';
import { call } from '../../logical/build.js';
import { idsOf, literal, newColumn } from '../../logical/expression.js';
import { buildInputOf, type HashJoin, probeInputOf, probeKeysOf, tracksBuildRows } from '../../physical/plan.js';
import { allIn, CHUNK_ROWS, GUESSED_COLUMN_BYTES } from '../exchange/chunks.js';
import { asOnePartition, type Shuffled, shuffle } from '../exchange/shuffle.js';
import type { Holding } from '../memory/holding.js';
import {
  append,
  concatenated,
  type Morsel,
  type Pipeline,
  pipelineOf,
  projected,
  sourceRowsOf,
} from '../pipeline/pipeline.js';
import { morselOf } from '../pipeline/scans.js';
import type { Execution } from '../scheduler/execution.js';
import { joinByBuckets, TABLE_BYTES_PER_ROW, tableBytesOf } from './bucket-join.js';
import type { JoinTable } from './join-build.js';
import { type JoinFilter, sourceColumn } from './join-filters.js';

type Built = Readonly<{ table: JoinTable; holding: Holding }>;

/** Filtering this many rows on one thread takes less time than a stage of its own. */
const MAX_DIRECT_ROWS = 50_000;

/** `done` resolves once all morsels have run. Tasks start in order, so a later one may wait for it. */
function watched(original: readonly Pipeline[]): { pipelines: Pipeline[]; done: Promise<unknown> } {
  const runs: Promise<void>[] = [];
  const watch = (morsel: Morsel): Morsel => {
    let onDone: () => void;
    runs.push(new Promise((resolve) => (onDone = resolve)));
    return {
      ...morsel,
      async open() {
        const opened = await morsel.open();
        return { ...opened, onDone: () => [opened.onDone?.(), onDone()] };
      },
    };
  };
  return {
    pipelines: original.map((pipeline) => ({ ...pipeline, morsels: pipeline.morsels.map(watch) })),
    done: Promise.all(runs),
  };
}

export class JoinStage {
  /** The join as it travels to workers. */
  readonly #spec: HashJoin;

  constructor(
    private readonly plan: HashJoin,
    private readonly workFactor: number,
    private readonly execution: Execution,
  ) {
    this.#spec = { ...plan, inputs: [] };
  }

  async run(
    buildRows: readonly Pipeline[],
    prepareProbe: (filters: readonly JoinFilter[]) => Promise<Pipeline[]>,
  ): Promise<Pipeline[]> {
    const { plan, execution } = this;
    const built = await execution.withRoomFor(this.#guessedBytes(buildRows), () => this.#buildIfItFits(buildRows));
    if ('chunks' in built) {
      const joinInMemory = async (join: HashJoin, rows: Pipeline, probeRows: Pipeline[]) => {
        const stage = new JoinStage(join, this.workFactor, execution);
        return stage.#probe(await stage.#build(rows), probeRows);
      };
      return joinByBuckets(plan, built, await prepareProbe([]), joinInMemory, execution);
    }
    const filters = probeKeysOf(plan).flatMap((key, i) => {
      const [column, bitmap] = [sourceColumn(key), built.table.bitmaps[i]];
      return column && bitmap ? [{ column, bitmap, isMandatory: false }] : [];
    });
    return this.#probe(built, await prepareProbe(filters));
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
    return fits || plan.keys.length === 0 || execution.keepsPartitions
      ? this.#build(asOnePartition(collected)[0])
      : collected;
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
    const holding = this.execution.newHolding();
    const pipeline = { ...source, workPerRow: source.workPerRow * this.workFactor };
    const { output } = await this.execution.run(
      { pipeline, morsels: pipeline.morsels, holding },
      { kind: 'joinTable', input: buildInputOf(this.plan).output, join: this.#spec },
    );
    for (const used of source.holdings) used.free();
    return { table: output, holding };
  }

  #probe({ table, holding }: Built, probeRows: readonly Pipeline[]): Pipeline[] {
    const { plan } = this;
    const matched = tracksBuildRows(plan)
      ? holding.allocate(table.rowCount).subarray(0, table.rowCount).fill(0)
      : undefined;
    const step = {
      ...this.#spec,
      input: probeInputOf(plan).output,
      build: { table: { ...table, bitmaps: [] }, input: buildInputOf(plan).output, matched },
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
    const input = [...buildInputOf(plan).output, matched];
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
