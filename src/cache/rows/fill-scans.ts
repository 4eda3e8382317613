// The tables that a fill scans. Cached rows outlive compactions, so their plan may name files that are gone.

import { transformUp } from '../../core/tree.js';
import type { TableSnapshot } from '../../logical/table.js';
import { allNodesOf, type PhysicalPlan, type PhysicalQuery } from '../../physical/plan.js';

type Replacements = ReadonlyMap<PhysicalPlan, TableSnapshot>;

function withTables(top: PhysicalQuery, tables: Replacements): PhysicalQuery {
  // The scans of a shared query must still name one object.
  const copies = new Map<PhysicalQuery, PhysicalQuery>();
  const replace = (plan: PhysicalPlan): PhysicalPlan => {
    if (plan.kind === 'SharedScan') return { ...plan, query: copyOf(plan.query) };
    return plan.kind === 'FileScan' ? { ...plan, table: tables.get(plan)! } : plan;
  };
  const copyOf = (query: PhysicalQuery): PhysicalQuery => {
    if (!copies.has(query))
      copies.set(query, { root: transformUp(query.root, replace), subqueries: query.subqueries.map(copyOf) });
    return copies.get(query)!;
  };
  return copyOf(top);
}

/** The query over the files that hold its tables' rows now. The scans in `chosen` read those tables instead. */
export async function overPresentFiles(query: PhysicalQuery, chosen: Replacements = new Map()): Promise<PhysicalQuery> {
  const scans = allNodesOf(query).filter((plan) => plan.kind === 'FileScan');
  // All are asked at once, so that two scans of one table get the same splits.
  const present = await Promise.all(
    scans.map((scan) => chosen.get(scan) ?? scan.table.numbered?.compacted() ?? scan.table),
  );
  return withTables(query, new Map(scans.map((scan, i) => [scan, present[i]])));
}

/** It leaves the table's own list of splits unread, since that is as long as the table is large. */
export function withSplits(table: TableSnapshot, splits: TableSnapshot['splits']): TableSnapshot {
  const { label, identity, version, format, options, schema, partitionColumnCount, statistics } = table;
  return { label, identity, version, format, options, schema, partitionColumnCount, statistics, splits };
}
