// What the bounds of join keys tell of a row-wise plan. A row of the driver meets only rows with its own key, and in
// the usual case new customers and their orders have higher ids than all before.

import type { ColumnStatistics } from '../../columnar/statistics.js';
import { mergeStatistics } from '../../columnar/statistics.js';
import { replaceNodes } from '../../core/tree.js';
import { type DataType, isFloating, isIntegral, isNested, sameType } from '../../core/types.js';
import { comparatorOf, type Value } from '../../core/values.js';
import { call } from '../../logical/build.js';
import { type Column, type Expr, literal } from '../../logical/expression.js';
import type { TableSnapshot } from '../../logical/table.js';
import {
  buildInputOf,
  buildKeysOf,
  type PhysicalPlan,
  type PhysicalQuery,
  probeInputOf,
  probeKeysOf,
} from '../../physical/plan.js';
import { sourceColumn } from '../../runtime/join/join-filters.js';
import type { PartitionStatistics } from '../../runtime/pipeline/skipping.js';
import { inputsOf, isScan, pathToDriver, type Scan } from '../refresh/part.js';
import { type Sources, tableIn } from '../sources.js';
import type { CachedRows } from './cached-rows.js';
import { hasChanged, splitsOnlyIn } from './source-changes.js';

/** A column of a scan, and its place in the schema of what that scans. */
type Scanned = Readonly<{ scan: Scan; column: Column; ordinal: number }>;

/** A row that `built` gives counts only for rows of the driver that are equal to it in these columns. */
type KeyPair = Readonly<{ driver: Scanned; built: Scanned }>;

/** Takes the statistics of a piece of the driver. */
export type Unaffected = (statistics: PartitionStatistics | undefined) => boolean;

/** The column of a plan's driver that gives `expr` its values. */
function scannedFor(expr: Expr, root: PhysicalPlan): Scanned | undefined {
  const path = pathToDriver(root);
  let column = sourceColumn(expr);
  for (const plan of path) {
    if (!plan.output.some(({ id }) => id === column?.id)) return undefined;
    if (plan.kind === 'Project') column = sourceColumn(plan.items.find((item) => item.column.id === column!.id)!.expr);
  }
  const scan = path.at(-1)!;
  const position = scan.output.findIndex(({ id }) => id === column!.id);
  return isScan(scan) ? { scan, column: scan.output[position], ordinal: scan.ordinals[position] } : undefined;
}

const onlyPicksRows = (root: PhysicalPlan) =>
  pathToDriver(root).every((plan) => isScan(plan) || plan.kind === 'Filter' || plan.kind === 'Project');

function keyPairsOf({ root }: PhysicalQuery): KeyPair[] {
  return pathToDriver(root).flatMap((join) => {
    // What IN gives for a row also depends on whether any key of the other side is NULL.
    if (join.kind !== 'HashJoin' || join.joinType === 'mark' || !onlyPicksRows(buildInputOf(join))) return [];
    return join.keys.flatMap(({ nullSafe }, i) => {
      const driver = scannedFor(probeKeysOf(join)[i], probeInputOf(join));
      const built = scannedFor(buildKeysOf(join)[i], buildInputOf(join));
      if (!driver || !built || nullSafe) return [];
      return isFloating(built.column.type) || isNested(built.column.type) ? [] : { driver, built };
    });
  });
}

/** The table behind a scanned column, perhaps by way of other entries that only filter and project it. */
function originOf(
  { scan, ordinal }: Scanned,
  reader: CachedRows,
): { table: TableSnapshot; ordinal: number } | undefined {
  if (scan.kind === 'FileScan') return { table: scan.table, ordinal };
  const rows = reader.plan.rows.get(scan.relation)!;
  const { root, subqueries } = rows.plan.query;
  if (rows.isSnapshot() || subqueries.length > 0 || !onlyPicksRows(root)) return undefined;
  const below = scannedFor(root.output[ordinal], root);
  return below && originOf(below, rows);
}

function lessThanFor(a: DataType, b: DataType): ((a: Value, b: Value) => boolean) | undefined {
  // JavaScript compares a number with a bigint exactly.
  if (isIntegral(a) && isIntegral(b)) return (left, right) => (left as number) < (right as number);
  const compare = comparatorOf(a);
  return sameType(a, b) ? (left, right) => compare(left, right) < 0 : undefined;
}

function testOf({ driver, built }: KeyPair, rows: CachedRows, sources: Sources): Unaffected[] {
  const origin = originOf(built, rows);
  const isLess = origin && lessThanFor(driver.column.type, origin.table.schema[origin.ordinal].type);
  if (!isLess) return [];
  const now = tableIn(sources, origin.table);
  const changed = [...splitsOnlyIn(now, origin.table), ...splitsOnlyIn(origin.table, now)];
  const areApart = (a: ColumnStatistics['bounds'], b: ColumnStatistics['bounds']) =>
    a?.[0] === null || b?.[0] === null || (!!a && !!b && (isLess(a[1], b[0]) || isLess(b[1], a[0])));
  return [
    (statistics) =>
      changed.every((split) =>
        areApart(statistics?.[driver.ordinal]?.bounds, split.statistics?.[origin.ordinal]?.bounds),
      ),
  ];
}

/** Which partitions of row-wise rows stand in these versions of the other inputs, as no changed row can have their keys. */
export function unaffectedIn(sources: Sources, rows: CachedRows): Unaffected {
  const { query } = rows.plan;
  const changed = inputsOf(query).others.filter((scan) => hasChanged(scan, rows, sources));
  const pairs = changed.length > 0 ? keyPairsOf(query) : [];
  // A scan that the plan has in two places may have another key in each.
  const isAmbiguous = new Set(changed).size < changed.length;
  const testsOfScans = changed.map((scan) =>
    pairs.filter(({ built }) => built.scan === scan).flatMap((pair) => testOf(pair, rows, sources)),
  );
  return (statistics) => !isAmbiguous && testsOfScans.every((tests) => tests.some((test) => test(statistics)));
}

/** The plan for only these pieces of its driver. Its joins skip the partitions that cannot have their keys. */
export function narrowedTo(pieces: readonly (PartitionStatistics | undefined)[], query: PhysicalQuery): PhysicalQuery {
  const { others } = inputsOf(query);
  const filters = new Map<PhysicalPlan, Expr[]>();
  for (const { driver, built } of keyPairsOf(query)) {
    const { type } = built.column;
    if (!sameType(type, driver.column.type) || others.indexOf(built.scan) !== others.lastIndexOf(built.scan)) continue;
    const all = pieces.map((statistics) => statistics?.[driver.ordinal] ?? { mayHaveNull: true });
    const [min = null, max = null] = mergeStatistics(all, type).bounds ?? [];
    if (min === null) continue;
    const bounds = [call('>=', built.column, literal(min, type)), call('<=', built.column, literal(max, type))];
    filters.set(built.scan, [...(filters.get(built.scan) ?? built.scan.filters), ...bounds]);
  }
  const narrow = (plan: PhysicalPlan) =>
    isScan(plan) && filters.has(plan) ? { ...plan, filters: filters.get(plan)! } : undefined;
  return { ...query, root: replaceNodes(query.root, narrow) };
}
