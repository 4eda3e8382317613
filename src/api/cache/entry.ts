// A cache entry: a plan, a storage level, and the rows for the latest versions of the plan's inputs.
import type { StorageLevel } from '../../core/storage-level.js';
import { someNode, transformUp } from '../../core/tree.js';
import { digest, planKey } from '../../logical/canonical.js';
import { literal } from '../../logical/expression.js';
import { expressionsOf, type Origin, type Plan, type View } from '../../logical/plan.js';
import { isDeterministicPlan } from '../../logical/properties.js';
import type { FileTable } from '../../logical/table.js';
import { allPlansOf, mapSubqueries, transformExpressions } from '../../logical/walk.js';
import type { Shape } from '../../optimizer/cache/match.js';
import type { Materialization, Usage } from '../../runtime/cache/materialization.js';

export type EntrySpec = Readonly<{
  /** Absent for a DataFrame. */
  name: string | undefined;
  level: StorageLevel;
  /** It ignores changes to its sources until REFRESH TABLE. */
  isManual: boolean;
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
  /** Normalized. Its tables may be out of date: see `withTables`. */
  plan: Plan;
  /** Changes when the definition does, but not with a new seed or a later clock. */
  definitionKey: string;
  isSnapshot: boolean;
  shapes: readonly Shape[];
  /** The tables and views that it names. */
  dependencies: ReadonlySet<Origin>;
  current?: Readonly<{ version: string; rows: Materialization }>;
};

export const displayNameOf = (entry: Entry) => entry.spec.name ?? `dataframe_${entry.id}`;

export const tablesOf = (plan: Plan): Map<string, FileTable> =>
  new Map(allPlansOf(plan).flatMap((node) => (node.kind === 'Scan' ? [[node.table.identity, node.table]] : [])));

export const versionOf = (tables: Iterable<FileTable>) =>
  digest(`${[...tables].map(({ identity, version }) => identity + version).sort()}`);

/** The plan over the given versions of its tables. */
export const withTables = (root: Plan, tables: ReadonlyMap<string, FileTable>): Plan =>
  transformUp(
    mapSubqueries(root, (plan) => withTables(plan, tables)),
    (plan) => (plan.kind === 'Scan' ? { ...plan, table: tables.get(plan.table.identity)! } : plan),
  );

const readsClockOrSeed = (root: Plan) =>
  allPlansOf(root).some((plan) =>
    expressionsOf(plan).some((expr) => someNode(expr, (node) => node.kind === 'Literal' && node.isVolatile === true)),
  );

/** Takes an analyzed plan, since folding constants hides the clock. */
export const isRepeatable = (analyzed: Plan) => isDeterministicPlan(analyzed) && !readsClockOrSeed(analyzed);

const withoutVolatileValues = (root: Plan): Plan =>
  transformExpressions(mapSubqueries(root, withoutVolatileValues), (expr) =>
    expr.kind === 'Literal' && expr.isVolatile ? literal(null, expr.type) : expr,
  );

export const definitionKeyOf = (analyzed: Plan) => planKey(withoutVolatileValues(analyzed));
