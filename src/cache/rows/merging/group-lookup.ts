// Finds the few groups of a change among the many that are merged already. Only the few are hashed.

import { newColumn, TRUE } from '../../../logical/expression.js';
import type { HashJoin, InMemoryTableScan } from '../../../physical/plan.js';
import type { Morsel, Pipeline } from '../../../runtime/pipeline/pipeline.js';
import type { BoundQuery, ScannableRows } from '../../../runtime/pipeline/scans.js';
import { morselOf } from '../../../runtime/pipeline/scans.js';
import { pipelinesOf } from '../../../runtime/run-plan.js';
import { collectStage } from '../../../runtime/scheduler/stage.js';
import type { BlockSource, Filler } from '../filler.js';
import type { Statistics } from './group-bounds.js';

export const rowsOf = (morsels: readonly Morsel[]): ScannableRows => ({ morsels: async () => [...morsels] });

/** Partial rows that are to be merged, with the statistics of their grouping columns. */
export type Addition = Readonly<{ morsels: readonly Morsel[]; statistics: Statistics }>;

export class GroupLookup {
  /** Known and added rows both have the columns of `scan`, of which the first are the grouping ones. */
  constructor(
    private readonly scan: InMemoryTableScan,
    private readonly added: Addition,
    private readonly filler: Filler,
  ) {}

  /** The added rows whose groups are not among the known ones. */
  async newAmong(known: readonly Morsel[]): Promise<Morsel[]> {
    const join = this.#join('anti', 'left', this.added.morsels, known);
    return this.filler.chunksOf(await pipelinesOf(join, this.filler.execution));
  }

  /** For each known morsel, its rows whose groups have added ones. */
  async changedIn(known: readonly Morsel[]): Promise<Morsel[][]> {
    const steps = await this.#stepsForKnown('semi');
    const separate = known.map((morsel) => ({ ...steps, morsels: [morsel] }));
    const outputs = await collectStage(separate, { kind: 'chunks', input: this.scan.output }, this.filler.execution);
    return outputs.map((chunks) => chunks.map((chunk) => morselOf([chunk])));
  }

  /** For each list of known morsels, a block of the rows whose groups have no added ones. */
  async unchangedIn(lists: readonly (readonly Morsel[])[]): Promise<BlockSource[]> {
    if (lists.length === 0) return [];
    const steps = await this.#stepsForKnown('anti');
    const allMorsels = lists.flat();
    return lists.map((morsels) => ({ pipeline: { ...steps, morsels: allMorsels }, morsels }));
  }

  /** A pipeline without morsels. Its table of the added groups lasts until the filler ends. */
  async #stepsForKnown(joinType: 'semi' | 'anti'): Promise<Pipeline> {
    const join = this.#join(joinType, 'right', [], this.added.morsels);
    const [pipeline] = await pipelinesOf({ ...join, keepsPartitions: true }, this.filler.execution);
    return { ...pipeline, holdings: [] };
  }

  #join(
    joinType: 'semi' | 'anti',
    buildSide: 'left' | 'right',
    leftMorsels: readonly Morsel[],
    rightMorsels: readonly Morsel[],
  ): BoundQuery {
    const left = this.scan;
    const { output } = left;
    // A copy of the relation is another key in the map of rows.
    const right = { ...left, relation: Object.create(left.relation), output: output.map(newColumn) };
    const keys = this.added.statistics.map(({ mayHaveNull }, i) => ({
      left: output[i],
      right: right.output[i],
      nullSafe: mayHaveNull,
    }));
    const root: HashJoin = {
      kind: 'HashJoin',
      inputs: [left, right],
      output,
      joinType,
      buildSide,
      keys,
      condition: TRUE,
    };
    const rows = new Map([
      [left.relation, rowsOf(leftMorsels)],
      [right.relation, rowsOf(rightMorsels)],
    ]);
    return { query: { root, subqueries: [] }, rows };
  }
}
