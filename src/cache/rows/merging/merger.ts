// Runs the final step of an aggregate or a top-N on chosen blocks. Its own result has the layout of its input.

import { aggregateFunction } from '../../../functions/registry.js';
import type { Column, Expr } from '../../../logical/expression.js';
import type { CachedRelation } from '../../../logical/table.js';
import type { InMemoryTableScan, PhysicalPlan } from '../../../physical/plan.js';
import { append, type Morsel, type Pipeline, pipelineOf, rowCountOf } from '../../../runtime/pipeline/pipeline.js';
import type { StepSpec } from '../../../runtime/pipeline/steps.js';
import { type BlockSource, type Filler, sourceOf } from '../filler.js';
import { type Addition, GroupLookup, rowsOf } from './group-lookup.js';

/** Up to this many rows and bytes, one task merges them all. */
const MAX_SINGLE_ROWS = 1 << 15;
const MAX_SINGLE_BYTES = 16 << 20;

export class Merger {
  /** None for a top-N. */
  readonly groups: readonly Column[];
  /** Whether the rows must come in the order of the driver's. A top-N settles its ties by that. */
  readonly dependsOnOrder: boolean;
  /** Whether it is a DISTINCT, whose rows new ones never change. */
  readonly hasOnlyGroups: boolean;
  readonly #scan: InMemoryTableScan;
  readonly #step: StepSpec;

  /** `final` reads an Exchange of a scan. */
  constructor(private readonly final: PhysicalPlan) {
    this.#scan = final.inputs[0].inputs[0] as InMemoryTableScan;
    this.#step = { ...final, inputs: [], input: this.#scan.output } as StepSpec;
    const isAggregate = final.kind === 'HashAggregate';
    this.groups = isAggregate ? final.groups : [];
    this.dependsOnOrder =
      !isAggregate || final.aggregates.some(({ expr }) => aggregateFunction(expr.name).dependsOnOrder);
    this.hasOnlyGroups = isAggregate && final.aggregates.length === 0;
  }

  get input(): CachedRelation {
    return this.#scan.relation;
  }

  /** The rows that meet the condition, as they are. */
  filtered(morsels: readonly Morsel[], condition: Expr | undefined): Pipeline[] {
    const { output } = this.#scan;
    const rows = pipelineOf(morsels);
    return condition ? append(rows, { kind: 'Filter', inputs: [], input: output, output, condition }) : rows;
  }

  /** Merges them in one task. */
  merged(morsels: readonly Morsel[], condition?: Expr): BlockSource {
    return sourceOf(append(this.filtered(morsels, condition), this.#step));
  }

  /** Merges the rows that meet the condition. `byteCount` is a guess at the size of them all. */
  async sourcesOf(
    morsels: readonly Morsel[],
    byteCount: number,
    condition: Expr | undefined,
    filler: Filler,
  ): Promise<BlockSource[]> {
    if (rowCountOf(morsels) <= MAX_SINGLE_ROWS && byteCount <= MAX_SINGLE_BYTES)
      return [this.merged(morsels, condition)];
    const scan = this.#scan;
    const input: PhysicalPlan = condition ? { kind: 'Filter', inputs: [scan], output: scan.output, condition } : scan;
    const root = { ...this.final, inputs: [{ ...this.final.inputs[0], inputs: [input] }] };
    return filler.sourcesOf({ query: { root, subqueries: [] }, rows: new Map([[scan.relation, rowsOf(morsels)]]) });
  }

  lookupOf(added: Addition, filler: Filler): GroupLookup {
    return new GroupLookup(this.#scan, added, filler);
  }
}
