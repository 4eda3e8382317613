// Physical plans as the Storage page draws them.
import type { Entry } from '../cache/entry.js';
import { EntryRelation } from '../cache/entry-relation.js';
import { withoutSecrets } from '../core/secrets.js';
import { type Line, physicalLines } from '../physical/explain.js';
import type { PhysicalQuery } from '../physical/plan.js';
import type { PlanNode } from './snapshot.js';

const MAX_NODES = 120;
const MAX_DETAILS_LENGTH = 500;

/** What the scan of an entry is marked with. */
export type Labels = (entry: Entry) => Readonly<{ name: string; outcome: PlanNode['outcome'] }>;

function entryOf({ plan }: Line): Entry | undefined {
  return plan?.kind === 'InMemoryTableScan' && plan.relation instanceof EntryRelation ? plan.relation.entry : undefined;
}

/** One scan of each entry that these lines read. */
function entryScansIn(lines: readonly Line[]): Line[] {
  const scans = new Map<Entry, Line>();
  const all = [...lines];
  for (const line of all) {
    const entry = entryOf(line);
    if (entry) scans.set(entry, line);
    else for (const child of line.children) all.push(child);
  }
  return [...scans.values()];
}

function detailsOf(line: Line): string {
  const details = withoutSecrets(line.details());
  return details.length > MAX_DETAILS_LENGTH ? `${details.slice(0, MAX_DETAILS_LENGTH)}…` : details;
}

/** A large plan is cut short, but never by the entries that it reads. */
export function planNodesOf(query: PhysicalQuery, labelOf: Labels): PlanNode[] {
  let remaining = MAX_NODES;
  const nodeOf = (line: Line): PlanNode => {
    const details = detailsOf(line);
    const entry = entryOf(line);
    if (!entry) {
      const children = line.plan?.kind === 'InMemoryTableScan' ? [] : nodesOf(line.children);
      return { name: line.name.replace(' spark_catalog.', ' '), details, children };
    }
    // The plan that fills an entry is drawn with the entry.
    const { name, outcome } = labelOf(entry);
    return { name: `InMemoryTableScan ${name}`, details, outcome, children: [] };
  };
  const nodesOf = (lines: readonly Line[]): PlanNode[] => {
    const nodes: PlanNode[] = [];
    for (const [position, line] of lines.entries()) {
      if (remaining-- <= 0) {
        const children = entryScansIn(lines.slice(position)).map(nodeOf);
        return [...nodes, { name: '…', details: 'EXPLAIN shows the rest', children }];
      }
      nodes.push(nodeOf(line));
    }
    return nodes;
  };
  return nodesOf(physicalLines(query));
}
