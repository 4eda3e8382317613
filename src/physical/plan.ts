// Physical plans. Operators are plain data that travels to workers; scans stay on the calling thread.

import { nodesOf } from '../core/tree.js';
import type { AggregateCall, Column, Expr, Named, SortKey } from '../logical/expression.js';
import type {
  Expand,
  Generate,
  InMemoryRelation,
  JoinType,
  Range,
  Recursion,
  Scan,
  Values,
  Window,
} from '../logical/plan.js';
import type { JoinInequality, JoinKey } from '../optimizer/join-keys.js';

type Node<K extends string, Fields = unknown> = Readonly<
  { kind: K; inputs: readonly PhysicalPlan[]; output: readonly Column[] } & Fields
>;

/** A scan uses its filters to skip partitions; a Filter above it still tests each row. */
export type FileScan = Node<
  'FileScan',
  Pick<Scan, 'table' | 'ordinals' | 'neededTypes'> & { filters: readonly Expr[] }
>;
export type InMemoryTableScan = Node<
  'InMemoryTableScan',
  Pick<InMemoryRelation, 'relation' | 'ordinals'> & { filters: readonly Expr[] }
>;
/** Scans of one `query` share its rows, which are computed once. */
export type SharedScanExec = Node<'SharedScan', { query: PhysicalQuery; ordinals: readonly number[] }>;
export type LocalTableScan = Node<'LocalTableScan', Pick<Values, 'rows'>>;
export type RangeScan = Node<'Range', Pick<Range, 'start' | 'end' | 'step' | 'partitionCount'>>;

/** Its output may be any of its input's columns. */
export type FilterExec = Node<'Filter', { condition: Expr }>;
export type ProjectExec = Node<'Project', { items: readonly Named[] }>;

/**
 * Without keys it is a nested loop, unless it has `alternatives` or `inequalities`. Those only narrow the search, and
 * `condition` still has them. Its output may be any of the columns that the join gives.
 */
export type HashJoin = Node<
  'HashJoin',
  {
    joinType: JoinType;
    buildSide: 'left' | 'right';
    keys: readonly JoinKey[];
    /** Each matching pair has the keys of at least one of these. */
    alternatives?: readonly (readonly JoinKey[])[];
    inequalities?: readonly JoinInequality[];
    condition: Expr;
    mark?: Column;
  }
>;

/**
 * Aggregates what one task sees. Its arguments are columns or literals. A partial one is followed by an Exchange and
 * by another that rolls its results up; any other must follow an Exchange on its groups.
 */
export type HashAggregate = Node<
  'HashAggregate',
  {
    isPartial: boolean;
    /** Set on the one that rolls up the results of a partial one, aggregate for aggregate. */
    mergesPartials?: true;
    groups: readonly Column[];
    aggregates: readonly Named<AggregateCall>[];
  }
>;
/** Brings rows with equal keys into one partition, in their input order. Without keys, that is all rows. */
export type Exchange = Node<
  'Exchange',
  {
    keys: readonly Column[];
    /** Instead of keys: partitions follow one another in this order. */
    order?: readonly SortKey[];
    /** Set where the user asked for this many partitions. */
    requested?: Readonly<{ count: number; shuffles: boolean }>;
  }
>;
/** Sorts what one task sees, and keeps the first `limit` rows. */
export type SortExec = Node<'Sort', { keys: readonly SortKey[]; limit: number }>;
export type LimitExec = Node<'Limit', { limit: number; offset: number }>;
export type UnionExec = Node<'Union'>;

/** Takes whole partitions, sorted. The inputs of its calls are columns or literals. */
export type WindowExec = Node<'Window', Pick<Window, 'items'>>;
/** May drop any row that has `limit` rows of its group before it by `key` alone. */
export type WindowGroupLimit = Node<
  'WindowGroupLimit',
  { groups: readonly Column[]; key: SortKey; limit: number; countsTiesOnce: boolean }
>;
export type ExpandExec = Node<
  'Expand',
  Pick<Expand, 'columns' | 'projections'> & {
    /** The copies of a row need not follow one another. */
    isUnordered?: boolean;
  }
>;
export type GenerateExec = Node<'Generate', Pick<Generate, 'source' | 'shape' | 'columns'>>;
export type RecursionExec = Node<'Recursion', Pick<Recursion, 'depth' | 'maxLevels' | 'maxRows' | 'wantedRows'>>;
export type RecursiveReferenceExec = Node<'RecursiveReference', { depth: number }>;

export type PhysicalPlan =
  | FileScan
  | InMemoryTableScan
  | SharedScanExec
  | LocalTableScan
  | RangeScan
  | FilterExec
  | ProjectExec
  | HashJoin
  | HashAggregate
  | Exchange
  | SortExec
  | LimitExec
  | UnionExec
  | WindowExec
  | WindowGroupLimit
  | ExpandExec
  | GenerateExec
  | RecursionExec
  | RecursiveReferenceExec;

/** Each subquery gives at most one value, and runs first. An `Outer` in `root` stands for that value. */
export type PhysicalQuery = Readonly<{ root: PhysicalPlan; subqueries: readonly PhysicalQuery[] }>;

export const buildInputOf = (join: HashJoin) => join.inputs[join.buildSide === 'left' ? 0 : 1];
export const probeInputOf = (join: HashJoin) => join.inputs[join.buildSide === 'left' ? 1 : 0];
export const buildKeysOf = (join: Pick<HashJoin, 'keys' | 'buildSide'>) => join.keys.map((key) => key[join.buildSide]);
export const probeKeysOf = (join: Pick<HashJoin, 'keys' | 'buildSide'>) =>
  join.keys.map((key) => key[join.buildSide === 'left' ? 'right' : 'left']);

type Sides = Pick<HashJoin, 'joinType' | 'buildSide'>;

/** Whether the join gives rows of the build side according to whether they found a match, once all probing is done. */
export const tracksBuildRows = ({ joinType, buildSide }: Sides) =>
  joinType === 'full' || (buildSide === 'left' ? joinType !== 'inner' && joinType !== 'right' : joinType === 'right');

/** Whether a probe row without a match matters. */
export const keepsUnmatchedProbeRows = ({ joinType, buildSide }: Sides) =>
  joinType === 'full' ||
  (buildSide === 'left' ? joinType === 'right' : joinType !== 'inner' && joinType !== 'semi' && joinType !== 'right');

/** Every node of a query, of its subqueries and of the queries that it shares. */
export function allNodesOf(top: PhysicalQuery): PhysicalPlan[] {
  const queries = new Set([top]);
  const nodes: PhysicalPlan[] = [];
  for (const { root, subqueries } of queries) {
    for (const subquery of subqueries) queries.add(subquery);
    for (const node of nodesOf(root)) {
      nodes.push(node);
      if (node.kind === 'SharedScan') queries.add(node.query);
    }
  }
  return nodes;
}

export const cachedRelationsOf = (query: PhysicalQuery) =>
  allNodesOf(query).flatMap((plan) => (plan.kind === 'InMemoryTableScan' ? [plan.relation] : []));
