// The tables that a fill scans. Plans outlive commits and compactions, so they may name files that are gone.

import { transformUp } from '../../core/tree.js';
import type { TableSnapshot } from '../../logical/table.js';
import { allNodesOf, type FileScan, type PhysicalPlan, type PhysicalQuery } from '../../physical/plan.js';

/** The query with another version of each table. */
export function withTables(top: PhysicalQuery, tableOf: (scan: FileScan) => TableSnapshot): PhysicalQuery {
  // The scans of a shared query must still name one object.
  const copies = new Map<PhysicalQuery, PhysicalQuery>();
  const replace = (plan: PhysicalPlan): PhysicalPlan => {
    if (plan.kind === 'SharedScan') return { ...plan, query: copyOf(plan.query) };
    if (plan.kind !== 'FileScan') return plan;
    const table = tableOf(plan);
    return table === plan.table ? plan : { ...plan, table };
  };
  const copyOf = (query: PhysicalQuery): PhysicalQuery => {
    if (!copies.has(query))
      copies.set(query, { root: transformUp(query.root, replace), subqueries: query.subqueries.map(copyOf) });
    return copies.get(query)!;
  };
  return copyOf(top);
}

/** The query over the files that hold its tables' rows now. */
export async function overPresentFiles(query: PhysicalQuery): Promise<PhysicalQuery> {
  const scans = allNodesOf(query).filter((plan) => plan.kind === 'FileScan');
  if (scans.length === 0) return query;
  // All are asked at once, so that two scans of one table get the same splits.
  const present = await Promise.all(scans.map(({ table }) => table.numbered?.compacted() ?? table));
  return withTables(query, (scan) => present[scans.indexOf(scan)]);
}

/** It leaves the table's own list of splits unread, since that is as long as the table is large. */
export function withSplits(table: TableSnapshot, splits: TableSnapshot['splits']): TableSnapshot {
  const { label, identity, version, format, options, schema, partitionColumnCount, statistics } = table;
  return { label, identity, version, format, options, schema, partitionColumnCount, statistics, splits };
}
