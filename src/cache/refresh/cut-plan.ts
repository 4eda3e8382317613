// Cuts the physical plan of an entry into parts, so that a change to its sources is cheap to follow.
// The planner has already split each aggregate and each top-N into a partial step and a final one. Where the partial
// step works on a row-wise plan, its rows are kept for each piece of the driver, and the final step merges them.

import { StorageLevel } from '../../core/storage-level.js';
import { nodesOf, transformUp } from '../../core/tree.js';
import { type Field, sameType } from '../../core/types.js';
import { digest } from '../../logical/canonical.js';
import { type Column, contains } from '../../logical/expression.js';
import type { CachedRelation, TableStatistics } from '../../logical/table.js';
import { expressionsOfNode } from '../../physical/expressions.js';
import {
  allNodesOf,
  type InMemoryTableScan,
  type PhysicalPlan,
  type PhysicalQuery,
  tracksBuildRows,
} from '../../physical/plan.js';
import type { BranchOptions } from './branches.js';
import { type Branch, Branches } from './branches.js';
import { inputsOf, isChanging, type Part, pathToDriver, scansOf, tablesOf, withPathNode } from './part.js';
import { queryKey } from './plan-key.js';
import { overDistinctKeys, splitOuterJoin } from './unmatched-rows.js';

/** `contentKey` stands for the entry's definition. */
export type CutOptions = BranchOptions & Readonly<{ contentKey: string }>;

type Subqueries = PhysicalQuery['subqueries'];

/** A guess at how many rows of its input make one group. */
const ROWS_PER_GROUP = 10;
/** A larger table has so many keys that one piece's groups are hardly fewer than its rows. */
const MAX_SMALL_BUILD_BYTES = 1 << 20;
const ROW_WISE_KINDS = ['Filter', 'Project', 'Generate', 'Expand', 'FileScan', 'InMemoryTableScan', 'Range'];

/** A part as the part above it scans it. */
export class PartRelation implements CachedRelation {
  readonly name = undefined;
  readonly level = StorageLevel.NONE;
  readonly identity: string;
  readonly contentKey: string;
  readonly schema: readonly Field[];

  constructor(
    readonly part: Part,
    private readonly rowCount: number,
  ) {
    this.identity = part.key;
    this.contentKey = part.key;
    this.schema = part.query.root.output;
  }

  statistics(): TableStatistics {
    return { rowCount: this.rowCount, columns: [] };
  }
}

function scanOf(part: Part, output: readonly Column[], rowCount: number): InMemoryTableScan {
  const relation = new PartRelation(part, rowCount);
  return { kind: 'InMemoryTableScan', inputs: [], output, relation, ordinals: [...output.keys()], filters: [] };
}

/** Which rows a limit keeps may differ between two runs, and blocks from different runs must agree. */
const picksRows = (plan: PhysicalPlan) =>
  plan.kind === 'Limit' || (plan.kind === 'Sort' && Number.isFinite(plan.limit));

/** The partial step whose rows a final one merges, if the final one can also merge its own result with more of them. */
function partialUnder(final: PhysicalPlan): PhysicalPlan | undefined {
  const [exchange] = final.inputs;
  if (exchange?.kind !== 'Exchange' || exchange.requested) return undefined;
  const [partial] = exchange.inputs;
  const isAggregate = final.kind === 'HashAggregate' && partial.kind === 'HashAggregate' && partial.isPartial;
  const isTop = final.kind === 'Sort' && partial.kind === 'Sort' && picksRows(final) && final.keys === partial.keys;
  if (!isAggregate && !isTop) return undefined;
  const keepsLayout =
    final.output.length === partial.output.length &&
    final.output.every(({ type }, i) => sameType(type, partial.output[i].type));
  return keepsLayout && !expressionsOfNode(final).some((expr) => contains(expr, 'Outer')) ? partial : undefined;
}

/** The plan with only the subqueries that it reads. The others keep their places, but compute nothing. */
function queryOf(root: PhysicalPlan, subqueries: Subqueries): PhysicalQuery {
  if (subqueries.length === 0) return { root, subqueries };
  const exprs = nodesOf(root).flatMap(expressionsOfNode).flatMap(nodesOf);
  const read = new Set(exprs.flatMap((expr) => (expr.kind === 'Outer' ? expr.index : [])));
  const unread = ({ root: { output } }: PhysicalQuery): PhysicalQuery => ({
    root: { kind: 'LocalTableScan', inputs: [], output, rows: [] },
    subqueries: [],
  });
  return {
    root,
    subqueries: read.size === 0 ? [] : subqueries.map((query, i) => (read.has(i) ? query : unread(query))),
  };
}

/** A table that the driver reads and another input reads too changes every block. */
function followedByDriver(query: PhysicalQuery): Set<string> {
  const { driver, others } = inputsOf(query);
  const otherTables = tablesOf(others);
  let driving: Iterable<string> = [];
  if (driver.kind === 'FileScan') driving = [driver.table.identity];
  if (driver.kind === 'InMemoryTableScan' && isChanging(driver.relation)) driving = driver.relation.part.followed;
  return new Set([...driving].filter((identity) => !otherTables.has(identity)));
}

/** The part that a plan gives as it is, apart from the names of its columns. */
function partGivenBy(root: PhysicalPlan): Part | undefined {
  let plan = root;
  const givesItsInput = (node: PhysicalPlan) =>
    node.kind === 'Project' &&
    node.items.length === node.inputs[0].output.length &&
    node.items.every(({ expr }, i) => expr.kind === 'Column' && expr.id === node.inputs[0].output[i].id);
  while (givesItsInput(plan)) plan = plan.inputs[0];
  return plan.kind === 'InMemoryTableScan' && plan.relation instanceof PartRelation ? plan.relation.part : undefined;
}

class Cutter {
  readonly #rewritten = new Map<PhysicalQuery, PhysicalQuery>();

  constructor(private readonly options: CutOptions) {}

  cut(query: PhysicalQuery): Part {
    const { root, subqueries } = this.#withMergedParts(query);
    const given = partGivenBy(root);
    if (given) return given;
    const branches = this.#branchesUnder(subqueries).of(root);
    // A plan that is row-wise as it stands is filled a partition at a time, however large its join tables are.
    const isAsPlanned = root === query.root && branches.length === 1;
    const parts = branches.map((branch) =>
      this.#branchPart(isAsPlanned ? { ...branch, buildBytes: 0 } : branch, subqueries),
    );
    const isWorthIt =
      parts.length === 1 ? parts[0].kind === 'rowWise' : parts.some(({ followed }) => followed.size > 0);
    return isWorthIt ? this.#unionOf(parts) : this.#part('whole', queryOf(root, subqueries));
  }

  #branchesUnder(subqueries: Subqueries): Branches {
    const branches: Branches = new Branches(this.options, (join) =>
      splitOuterJoin(join, (final) => this.#scanOfMerged(final, subqueries, branches)),
    );
    return branches;
  }

  /** Puts a scan of a merged part in place of each aggregate and top-N that can be one. */
  #withMergedParts(query: PhysicalQuery): PhysicalQuery {
    const known = this.#rewritten.get(query);
    if (known) return known;
    const subqueries = query.subqueries.map((subquery) => this.#withMergedParts(subquery));
    const branches = this.#branchesUnder(subqueries);
    const keep = (final: PhysicalPlan) => this.#scanOfMerged(final, subqueries, branches);
    const root = transformUp(query.root, (plan) => {
      if (plan.kind === 'SharedScan') return { ...plan, query: this.#withMergedParts(plan.query) };
      return (plan.kind === 'HashJoin' ? overDistinctKeys(plan, keep) : keep(plan)) ?? plan;
    });
    this.#rewritten.set(query, queryOf(root, subqueries));
    return this.#rewritten.get(query)!;
  }

  #scanOfMerged(final: PhysicalPlan, subqueries: Subqueries, all: Branches): PhysicalPlan | undefined {
    const partial = partialUnder(final);
    if (!partial) return undefined;
    const branches = all.of(partial.inputs[0]);
    const partialOf = (branch: Branch) =>
      this.#branchPart(
        { ...branch, root: { ...partial, inputs: [this.#withKeptGroups(branch, subqueries)] } },
        subqueries,
      );
    const partials = this.#unionOf(branches.map(partialOf));
    if (partials.followed.size === 0) return undefined;
    const exchange = { ...final.inputs[0], inputs: [scanOf(partials, partial.output, 0)] };
    const merged = this.#part('merged', { root: { ...final, inputs: [exchange] }, subqueries: [] }, partials.followed);
    const inputRows = branches.reduce((sum, { rowCount }) => sum + rowCount, 0);
    const groupCount = final.kind === 'HashAggregate' && final.groups.length > 0 ? inputRows / ROWS_PER_GROUP : 1;
    return scanOf(merged, final.output, final.kind === 'Sort' ? final.limit : groupCount);
  }

  /** Keeps the groups that the optimizer makes ahead of a join to small tables. A change to those then reads no rows. */
  #withKeptGroups(branch: Branch, subqueries: Subqueries): PhysicalPlan {
    const { root, isRowWise, rowCount, buildBytes } = branch;
    const early = pathToDriver(root).find(({ kind }) => kind === 'HashAggregate');
    if (!early || !isRowWise || buildBytes > MAX_SMALL_BUILD_BYTES) return root;
    const groups = this.#branchPart({ ...branch, root: early }, subqueries);
    if (groups.followed.size === 0) return root;
    return withPathNode(root, early, scanOf(groups, early.output, rowCount / ROWS_PER_GROUP));
  }

  #branchPart({ root, isRowWise, buildBytes }: Branch, subqueries: Subqueries): Part {
    const query = queryOf(root, subqueries);
    const path = new Set(pathToDriver(root));
    const agreesAcrossRuns = allNodesOf(query).every((plan) => path.has(plan) || !picksRows(plan));
    return isRowWise && agreesAcrossRuns && buildBytes <= this.options.maxBuildBytes
      ? this.#part('rowWise', query, followedByDriver(query))
      : this.#part('whole', query);
  }

  #unionOf(parts: readonly Part[]): Part {
    if (parts.length === 1) return parts[0];
    const { output } = parts[0].query.root;
    const root: PhysicalPlan = { kind: 'Union', inputs: parts.map((part) => scanOf(part, output, 0)), output };
    return this.#part('union', { root, subqueries: [] }, new Set(parts.flatMap(({ followed }) => [...followed])));
  }

  #part(kind: Part['kind'], query: PhysicalQuery, followed: ReadonlySet<string> = new Set()): Part {
    const key = digest(`${this.options.contentKey} ${kind} ${queryKey(query)}`);
    return { kind, key, query, tables: tablesOf(scansOf(query)), followed };
  }
}

/** Gives the part that has the entry's rows. Takes a deterministic plan. */
export const cutPlan = (query: PhysicalQuery, options: CutOptions): Part => new Cutter(options).cut(query);

/** A snapshot stays in one part, with its joins as they were planned, since random values follow the order of rows. */
export function uncutPlan(query: PhysicalQuery, contentKey: string, mayBeLazy: boolean): Part {
  const path = pathToDriver(query.root);
  const isRowWise = (plan: PhysicalPlan) =>
    plan.kind === 'HashJoin' ? !tracksBuildRows(plan) : ROW_WISE_KINDS.includes(plan.kind);
  const isLazy = mayBeLazy && path.every(isRowWise) && !allNodesOf(query).some(picksRows);
  return { kind: isLazy ? 'rowWise' : 'whole', key: digest(contentKey), query, tables: new Map(), followed: new Set() };
}
