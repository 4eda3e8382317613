// Writes a plan as a UNION ALL of branches, each of which works row by row on one input if it can.
// New rows of that input, the driver, then add rows to the branch and change none.

import { foldUp } from '../../core/tree.js';
import type { Column } from '../../logical/expression.js';
import { rangeLength } from '../../logical/plan.js';
import { type HashJoin, type PhysicalPlan, tracksBuildRows } from '../../physical/plan.js';
import { isChanging } from './part.js';

export type Branch = Readonly<{
  root: PhysicalPlan;
  /** Whether every node from the root down to a leaf works row by row. */
  isRowWise: boolean;
  /** The rows of its largest input, before any filter. */
  rowCount: number;
  /** A bound on the size of the join tables that its driver's rows probe. They cannot spill. */
  buildBytes: number;
  /** Whether its driver reads the only table that keeps changing. */
  isBusy: boolean;
}>;

export type BranchOptions = Readonly<{
  /** A plan whose join tables may be larger is run as a whole, so that they can spill. */
  maxBuildBytes: number;
  /** The identity of the only table that keeps changing, if that is known. */
  busyTable?: string;
}>;

/** A wider union is computed as a whole, since each branch has its own blocks and join tables. */
export const MAX_BRANCHES = 32;
const BUILD_BYTES_PER_ROW = 24;
const BUILD_BYTES_PER_VALUE = 12;

/** A table that keeps changing drives a join to one that never has, even if that is this many times as large. */
const BUSY_WEIGHT = 16;

const rowCountOf = (branches: readonly Branch[]) => branches.reduce((sum, { rowCount }) => sum + rowCount, 0);

const weightOf = (branches: readonly Branch[]) =>
  rowCountOf(branches) * (branches.some(({ isBusy }) => isBusy) ? BUSY_WEIGHT : 1);

/** The planner's own margin: between tables of about one size, its choice of sides stands. */
const isClearlyLarger = (a: readonly Branch[], b: readonly Branch[]) => weightOf(a) > weightOf(b) * 1.2 + 100;

/** `input` with the columns at these positions, under other ids. */
function renamed(input: PhysicalPlan, output: readonly Column[], positions: readonly number[]): PhysicalPlan {
  const items = output.map((column, i) => ({ column, expr: input.output[positions[i]] }));
  return { kind: 'Project', inputs: [input], output, items };
}

function leafOf(root: PhysicalPlan, rowCount: number, isRowWise = true, isBusy = false): Branch[] {
  return [{ root, isRowWise, rowCount, buildBytes: 0, isBusy }];
}

export class Branches {
  readonly #known = new WeakMap<PhysicalPlan, readonly Branch[]>();

  /** `splitJoin` writes a join that gives the unmatched rows of its build side as a plan that does not, if it can. */
  constructor(
    private readonly options: BranchOptions,
    private readonly splitJoin: (join: HashJoin) => PhysicalPlan | undefined,
  ) {}

  of(root: PhysicalPlan): readonly Branch[] {
    return foldUp(root, (plan, inputs) => this.#ofNode(plan, inputs), this.#known);
  }

  #ofNode(plan: PhysicalPlan, inputs: readonly (readonly Branch[])[]): readonly Branch[] {
    const opaque = leafOf(plan, Math.max(0, ...inputs.map(rowCountOf)), false);
    const aboveEach = () => inputs[0].map((branch) => ({ ...branch, root: { ...plan, inputs: [branch.root] } }));
    switch (plan.kind) {
      case 'FileScan':
        return leafOf(plan, plan.table.statistics().rowCount, true, plan.table.identity === this.options.busyTable);
      case 'InMemoryTableScan': {
        const { relation } = plan;
        const part = isChanging(relation) ? relation.part : undefined;
        const isBusy = part?.followed.has(this.options.busyTable ?? '');
        return leafOf(plan, relation.statistics().rowCount, part?.kind !== 'whole', isBusy);
      }
      case 'Range':
        return leafOf(plan, rangeLength(plan));
      case 'SharedScan': {
        const shared = this.of(plan.query.root);
        const isInlined = plan.query.subqueries.length === 0 && shared.every(({ isRowWise }) => isRowWise);
        if (!isInlined) return leafOf(plan, rowCountOf(shared), false);
        return shared.map((branch) => ({ ...branch, root: renamed(branch.root, plan.output, plan.ordinals) }));
      }
      case 'Filter':
      case 'Project':
      case 'Generate':
      case 'Expand':
        return aboveEach();
      case 'HashAggregate':
        // A partial one below a join may give a group in any number of rows, since another merges them.
        return plan.isPartial ? aboveEach() : opaque;
      case 'Union': {
        const all = inputs.flat();
        const positions = [...plan.output.keys()];
        if (all.length > MAX_BRANCHES) return opaque;
        return all.map((branch) => ({ ...branch, root: renamed(branch.root, plan.output, positions) }));
      }
      case 'HashJoin':
        return this.#ofJoin(plan, inputs) ?? opaque;
      default:
        return opaque;
    }
  }

  /** The larger table is the one that is likely to grow, so it drives, whatever share of it the filters keep. */
  #ofJoin(join: HashJoin, inputs: readonly (readonly Branch[])[]): readonly Branch[] | undefined {
    const [built, probing] = join.buildSide === 'left' ? inputs : inputs.toReversed();
    const turned: HashJoin = { ...join, buildSide: join.buildSide === 'left' ? 'right' : 'left' };
    const isRowWise = (branch: Branch) => branch.isRowWise;
    // A probe side that is not row-wise may be sorted, and the join must then keep its order.
    const mayTurn = !tracksBuildRows(turned) && built.some(isRowWise) && probing.every(isRowWise);
    if (mayTurn && isClearlyLarger(built, probing)) {
      const branches = this.#probing(turned, built, probing);
      if (branches.every(({ buildBytes }) => buildBytes <= this.options.maxBuildBytes)) return branches;
    }
    if (!tracksBuildRows(join)) return this.#probing(join, probing, built);
    const split = this.splitJoin(join);
    return split && this.of(split);
  }

  #probing(join: HashJoin, probing: readonly Branch[], built: readonly Branch[]): Branch[] {
    const probeIndex = join.buildSide === 'left' ? 1 : 0;
    const rowBytes = BUILD_BYTES_PER_ROW + join.inputs[1 - probeIndex].output.length * BUILD_BYTES_PER_VALUE;
    return probing.map((branch) => ({
      ...branch,
      root: { ...join, inputs: join.inputs.with(probeIndex, branch.root) },
      rowCount: Math.max(branch.rowCount, rowCountOf(built) / probing.length),
      buildBytes: branch.buildBytes + rowCountOf(built) * rowBytes,
    }));
  }
}
