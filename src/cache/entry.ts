// A cache entry: a plan, a storage level, and the rows for the latest versions of the plan's inputs.

import type { StorageLevel } from '../core/storage-level.js';
import { someNode, transformUp } from '../core/tree.js';
import { planKey } from '../logical/canonical.js';
import { literal } from '../logical/expression.js';
import { expressionsOf, type Origin, type Plan, type Scan, type View } from '../logical/plan.js';
import { isDeterministicPlan } from '../logical/properties.js';
import { allPlansOf, mapSubqueries, transformExpressions } from '../logical/walk.js';
import { type Block, diskBytesOf, memoryBytesOf } from '../storage/block.js';
import type { Materialization, Usage } from './rows/materialization.js';

export type EntrySpec = Readonly<{
  /** Absent for a DataFrame. */
  name: string | undefined;
  level: StorageLevel;
  /** It ignores changes to its sources until REFRESH TABLE. */
  isManual: boolean;
  /** Made by hearth.cache.auto. It gives way to all other entries. */
  isAutomatic?: boolean;
  /** The key of its record in the catalog, if it comes back after a restart. */
  recordName?: string;
  /** Analyzes its definition as things stand now. Rejects once that is gone. */
  analyze(): Promise<View>;
}>;

export type Entry = {
  /** Ascends. An entry is filled only from older ones, so there are no cycles. */
  readonly id: number;
  spec: EntrySpec;
  readonly origin: Origin;
  readonly usage: Usage;
  /** By `performance.now()`. */
  readonly createdAt: number;
  /** Normalized. Its tables may be out of date: see `withSources`. */
  plan: Plan;
  /** Changes when the definition does, but not with a new seed or a later clock. */
  definitionKey: string;
  isSnapshot: boolean;
  sources: Sources;
  /** The tables and views that it names. */
  dependencies: ReadonlySet<Origin>;
  current?: Readonly<{ version: string; rows: Materialization }>;
};

export const displayNameOf = (entry: Entry) =>
  entry.spec.name ?? `${entry.spec.isAutomatic ? 'auto' : 'dataframe'}_${entry.id}`;

/** What the entry holds now. `blocks` has a place for each partition. */
export function holdingsOf({ current }: Entry) {
  const blocks = current?.rows.blocks() ?? [];
  const total = (measure: (block: Block) => number) =>
    blocks.reduce((sum, block) => sum + (block ? measure(block) : 0), 0);
  return {
    blocks,
    rowCount: total(({ summary }) => summary.rowCount),
    memoryBytes: total(memoryBytesOf),
    diskBytes: total(diskBytesOf),
  };
}

/** The leaves of a plan, by what they read. */
export type Sources = ReadonlyMap<string, Plan>;

export const sourcesOf = (plan: Plan): Sources =>
  new Map(
    allPlansOf(plan)
      .filter(({ inputs }) => inputs.length === 0)
      .map((leaf) => [leaf.kind === 'Scan' ? leaf.table.identity : planKey(leaf), leaf]),
  );

export const originsOf = (plan: Plan) =>
  new Set(allPlansOf(plan).flatMap((node) => (node.kind === 'View' ? [node.origin] : [])));

/** The versions that an entry's tables have in `current`. */
export function versionOf(own: Sources, current: Sources): string {
  const leaves = [...own.keys()].sort().map((key) => current.get(key));
  return `${leaves.map((leaf) => (leaf?.kind === 'Scan' ? leaf.table.version : ''))}`;
}

/** The plan over the versions of its tables that `current` has. */
export const withSources = (root: Plan, current: Sources): Plan =>
  transformUp(
    mapSubqueries(root, (plan) => withSources(plan, current)),
    (plan) => (plan.kind === 'Scan' ? { ...plan, table: (current.get(plan.table.identity) as Scan).table } : plan),
  );

export const readsClockOrSeed = (root: Plan) =>
  allPlansOf(root).some((plan) =>
    expressionsOf(plan).some((expr) => someNode(expr, (node) => node.kind === 'Literal' && node.isVolatile === true)),
  );

export const readsUnversioned = (root: Plan) =>
  allPlansOf(root).some((plan) => plan.kind === 'Scan' && plan.table.isUnversioned);

/** Takes an analyzed plan, since folding constants hides the clock. */
export const isRepeatable = (analyzed: Plan) =>
  isDeterministicPlan(analyzed) && !readsClockOrSeed(analyzed) && !readsUnversioned(analyzed);

const withoutVolatileValues = (root: Plan): Plan =>
  transformExpressions(mapSubqueries(root, withoutVolatileValues), (expr) =>
    expr.kind === 'Literal' && expr.isVolatile ? literal(null, expr.type) : expr,
  );

export const definitionKeyOf = (analyzed: Plan) => planKey(withoutVolatileValues(analyzed));
