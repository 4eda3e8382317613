// Which partitions of a join stay as they are when a table changes that it looks rows up in.
// A row of the driver meets only rows with its own key. So if no added or removed row can have a key within a
// partition's bounds, the partition stands. That is the usual case, in which new customers get new ids.

import type { ColumnStatistics } from '../../columnar/statistics.js';
import { difference, NO_ROWS } from '../../core/row-set.js';
import { isFloating, isIntegral, isNested, sameType } from '../../core/types.js';
import { comparatorOf, type Value } from '../../core/values.js';
import type { Column, Expr } from '../../logical/expression.js';
import { type NumberedRows, type Split, splitKeyOf, type TableSnapshot } from '../../logical/table.js';
import {
  buildInputOf,
  buildKeysOf,
  type HashJoin,
  type PhysicalPlan,
  probeInputOf,
  probeKeysOf,
} from '../../physical/plan.js';
import { sourceColumn } from '../../runtime/join/join-filters.js';
import type { BoundQuery } from '../../runtime/pipeline/scans.js';
import type { PartitionStatistics } from '../../runtime/pipeline/skipping.js';
import { inputsOf, isScan, pathToDriver, type Scan } from '../refresh/part.js';
import type { CachedRows } from './cached-rows.js';
import { versionOfScan } from './lineage.js';

type Plan = BoundQuery<CachedRows>;

/** Takes the statistics of a piece of the driver. */
export type Unaffected = (statistics: PartitionStatistics | undefined) => boolean;

/** The column of the path's last node that gives `expr` its values. */
function columnUnder(expr: Expr, path: readonly PhysicalPlan[]): Column | undefined {
  let column = sourceColumn(expr);
  for (const plan of path) {
    if (!plan.output.some(({ id }) => id === column?.id)) return undefined;
    const item = plan.kind === 'Project' ? plan.items.find((own) => own.column.id === column?.id) : undefined;
    if (item) column = sourceColumn(item.expr);
  }
  return path.at(-1)!.output.find(({ id }) => id === column?.id);
}

const ordinalOf = (column: Column, { output, ordinals }: Scan) => ordinals[output.indexOf(column)];

/** Where a key comes from, if its plan only filters and projects one table, perhaps by way of other entries. */
function originOf(key: Expr, root: PhysicalPlan, plan: Plan): { table: TableSnapshot; ordinal: number } | undefined {
  const path = pathToDriver(root);
  const scan = path.at(-1)!;
  const column = columnUnder(key, path);
  const isPlain = path.every((node) => node === scan || node.kind === 'Filter' || node.kind === 'Project');
  if (!column || !isPlain || !isScan(scan)) return undefined;
  if (scan.kind === 'FileScan') return { table: scan.table, ordinal: ordinalOf(column, scan) };
  const rows = plan.rows.get(scan.relation)!;
  const { query } = rows.plan;
  if (rows.isSnapshot() || query.subqueries.length > 0) return undefined;
  return originOf(query.root.output[ordinalOf(column, scan)], query.root, rows.plan);
}

function numberedSplitsOnlyIn(own: NumberedRows, other: NumberedRows): Split[] {
  const otherEnds = new Map(other.series().map(({ id, end }) => [id, end]));
  return own.series().flatMap(({ id: seriesId, end }) => {
    const otherEnd = otherEnds.get(seriesId);
    const shared = otherEnd === undefined ? NO_ROWS : other.numbersOf({ seriesId, first: 0, end: otherEnd });
    const numbers = difference(own.numbersOf({ seriesId, first: 0, end }), shared);
    return own.splitsOf(seriesId, numbers).map(({ split }) => split);
  });
}

/** The splits that hold the rows which the other version lacks. */
export function splitsOnlyIn(own: TableSnapshot, other: TableSnapshot): Split[] {
  if (own.version === other.version) return [];
  if (own.numbered && other.numbered) return numberedSplitsOnlyIn(own.numbered, other.numbered);
  const shared = new Set(other.splits.map(splitKeyOf));
  return own.splits.filter((split) => !shared.has(splitKeyOf(split)));
}

function areApart(
  a: ColumnStatistics | undefined,
  b: ColumnStatistics | undefined,
  isLess: (a: Value, b: Value) => boolean,
) {
  if (a?.bounds?.[0] === null || b?.bounds?.[0] === null) return true;
  return !!a?.bounds && !!b?.bounds && (isLess(a.bounds[1], b.bounds[0]) || isLess(b.bounds[1], a.bounds[0]));
}

/** The test for one key of a join, whose earlier self is `oldJoin`. */
function testOfKey(
  index: number,
  join: HashJoin,
  plan: Plan,
  oldJoin: HashJoin,
  oldPlan: Plan,
): Unaffected | undefined {
  const path = pathToDriver(probeInputOf(join));
  const driver = path.at(-1)!;
  const column = columnUnder(probeKeysOf(join)[index], path);
  const now = originOf(buildKeysOf(join)[index], buildInputOf(join), plan);
  const before = originOf(buildKeysOf(oldJoin)[index], buildInputOf(oldJoin), oldPlan);
  if (!column || !isScan(driver) || !now || now.table.identity !== before?.table.identity) return undefined;
  const { type } = now.table.schema[now.ordinal];
  const areIntegers = isIntegral(type) && isIntegral(column.type);
  if (!areIntegers && (!sameType(type, column.type) || isFloating(type) || isNested(type))) return undefined;
  const compare = comparatorOf(type);
  const isLess = (a: Value, b: Value) => (areIntegers ? (a as number) < (b as number) : compare(a, b) < 0);
  const changed = [...splitsOnlyIn(now.table, before.table), ...splitsOnlyIn(before.table, now.table)];
  const ordinal = ordinalOf(column, driver);
  return (statistics) =>
    changed.every((split) => areApart(statistics?.[ordinal], split.statistics?.[now.ordinal], isLess));
}

const joinsOf = ({ query }: Plan) => pathToDriver(query.root).filter((node) => node.kind === 'HashJoin');

/** Takes two versions of one row-wise part. */
export function unaffectedBetween(oldPlan: Plan, plan: Plan): Unaffected {
  const oldOthers = inputsOf(oldPlan.query).others;
  const changed = inputsOf(plan.query).others.filter(
    (scan, i) => versionOfScan(scan, plan) !== versionOfScan(oldOthers[i], oldPlan),
  );
  const joins = joinsOf(plan);
  const oldJoins = joinsOf(oldPlan);
  const testsOfScans = changed.map((scan) => {
    const place = joins.findIndex((join) => pathToDriver(buildInputOf(join)).at(-1) === scan);
    // What IN gives for a row also depends on whether any key of the other side is NULL.
    if (place < 0 || joins[place].joinType === 'mark') return [];
    return joins[place].keys.flatMap(
      ({ nullSafe }, i) => (!nullSafe && testOfKey(i, joins[place], plan, oldJoins[place], oldPlan)) || [],
    );
  });
  return (statistics) => testsOfScans.every((tests) => tests.some((test) => test(statistics)));
}
