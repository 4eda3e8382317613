// Physical plans as the Storage page draws them.
import { withoutSecrets } from '../core/secrets.js';
import { type Line, physicalLines } from '../physical/explain.js';
import type { PhysicalQuery } from '../physical/plan.js';
import type { PlanNode } from './snapshot.js';

const MAX_NODES = 120;
const MAX_DETAILS_LENGTH = 500;
const LEFT_OUT: PlanNode = { name: '…', details: 'EXPLAIN shows the rest', isCacheHit: false, children: [] };

function draw(query: PhysicalQuery): PlanNode[] {
  let remaining = MAX_NODES;
  const nodesOf = (lines: readonly Line[]): PlanNode[] => {
    const nodes: PlanNode[] = [];
    for (const { name, details, plan, children } of lines) {
      if (remaining-- <= 0) return [...nodes, LEFT_OUT];
      const isCacheHit = plan?.kind === 'InMemoryTableScan';
      nodes.push({
        name: name.replace(' spark_catalog.', ' '),
        details: withoutSecrets(details()).slice(0, MAX_DETAILS_LENGTH),
        isCacheHit,
        // The plan that fills an entry is drawn with the entry.
        children: isCacheHit ? [] : nodesOf(children),
      });
    }
    return nodes;
  };
  return nodesOf(physicalLines(query));
}

const drawn = new WeakMap<PhysicalQuery, PlanNode[]>();

export function planNodesOf(query: PhysicalQuery): PlanNode[] {
  if (!drawn.has(query)) drawn.set(query, draw(query));
  return drawn.get(query)!;
}
