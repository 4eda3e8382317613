// How a cached plan follows changes to its tables, in figures and in words.

import { rollsUp } from '../../logical/aggregates.js';
import type { Plan } from '../../logical/plan.js';
import { withoutViews } from '../../optimizer/cache/match.js';
import { optimize } from '../../optimizer/optimize.js';
import { allNodesOf, type PhysicalPlan, tracksBuildRows } from '../../physical/plan.js';
import { planQuery } from '../../physical/planner.js';
import { MAX_BRANCHES } from './branches.js';
import { cutPlan } from './cut-plan.js';
import { inputsOf, isChanging, type Part, type Scan, scansOf, tablesOf } from './part.js';

export type RefreshMethod = Readonly<{
  /** The identities of the tables whose changes it follows without reading their other rows. */
  incrementalTables: ReadonlySet<string>;
  /** Whether there is any such table. A change to any other computes it again. */
  isIncremental: boolean;
  /** One or two sentences for people. */
  description: string;
}>;

/** The aggregates that users know these states by. */
const STATE_NAMES: Readonly<Record<string, string>> = {
  $quantile_samples: 'approx_percentile',
  $histogram_bins: 'histogram_numeric',
};

const labelIn = ({ tables }: Part, table: string) => tables.get(table)!.label.replace(/^spark_catalog\.default\./, '');

const partsUnder = (part: Part): Part[] =>
  scansOf(part.query).flatMap((scan) =>
    scan.kind === 'InMemoryTableScan' && isChanging(scan.relation) ? scan.relation.part : [],
  );

/** The parts that can be reached from the top by way of those that `isEntered`. Entries may share what they read. */
function partsFrom(top: Part, isEntered: (part: Part) => boolean): Part[] {
  const reached = new Set([top]);
  for (const part of reached) for (const below of partsUnder(part).filter(isEntered)) reached.add(below);
  return [...reached];
}

/** The parts that a change to the table computes again from all of their inputs. */
function partsRedoneBy(table: string, top: Part): Part[] {
  const changing = (part: Part): readonly Scan[] => {
    if (part.kind === 'whole') return scansOf(part.query);
    return part.kind === 'rowWise' ? inputsOf(part.query).others : [];
  };
  return partsFrom(top, () => true).filter((part) => tablesOf(changing(part)).has(table));
}

/** Whether the part reads the table's rows, or as many of another. What it reads of a merged part is far less. */
function readsRows(part: Part, table: string, rowCount: number): boolean {
  const isLarge = (scan: Scan) =>
    scan.kind === 'FileScan' && (scan.table.identity === table || scan.table.statistics().rowCount >= rowCount);
  return partsFrom(part, ({ kind }) => kind !== 'merged').some(({ query }) => scansOf(query).some(isLarge));
}

function obstacleIn(plan: PhysicalPlan): string | undefined {
  switch (plan.kind) {
    case 'Window':
      return 'it has a window function';
    case 'Recursion':
      return 'it is recursive';
    case 'HashAggregate': {
      const whole = plan.aggregates.find(({ expr }) => !rollsUp(expr))?.expr;
      const name = whole && (STATE_NAMES[whole.name] ?? whole.name.replace('$', ''));
      return whole && `${name}(${whole.distinct ? 'DISTINCT ...' : ''}) cannot be computed in parts`;
    }
    case 'Limit':
      return 'it has a LIMIT that is no top-N';
    case 'Sort':
      return Number.isFinite(plan.limit) ? undefined : 'it sorts all of its rows';
    case 'Exchange':
      return plan.requested && 'it repartitions its rows';
    case 'HashJoin':
      return tracksBuildRows(plan) ? 'a new row can change which rows of its join have a match' : undefined;
    default:
      return undefined;
  }
}

function reasonFor(table: string, part: Part): string {
  const nodes = allNodesOf(part.query);
  const obstacle = nodes.map(obstacleIn).find(Boolean);
  if (obstacle) return obstacle;
  const mentions = scansOf(part.query).filter((scan) => tablesOf([scan]).has(table));
  if (mentions.length > 1) return `it reads ${labelIn(part, table)} more than once`;
  if (nodes.some(({ kind, inputs }) => kind === 'Union' && inputs.length > MAX_BRANCHES))
    return 'its union has too many branches';
  if (part.kind === 'rowWise') return 'its rows are all matched against a table that changes';
  return nodes.some(({ kind }) => kind === 'HashJoin')
    ? 'its joins may be too large to keep in memory'
    : 'it is built on rows that are computed as a whole';
}

export function refreshMethodOfPart(top: Part): RefreshMethod {
  const incrementalTables = new Set<string>();
  const reasons = new Map<string, string>();
  for (const [table, { rowCount }] of top.tables) {
    const dear = partsRedoneBy(table, top).findLast((part) => readsRows(part, table, rowCount));
    if (dear) reasons.set(table, reasonFor(table, dear));
    else incrementalTables.add(table);
  }
  const labelsOf = (tables: Iterable<string>) => [...tables].map((table) => labelIn(top, table)).join(' or ');
  const [reason] = reasons.values();
  let description = 'Never: it reads no table.';
  if (reason) description = `As a whole, because ${reason}.`;
  if (incrementalTables.size > 0) {
    description = `Incrementally, from the rows that change in ${labelsOf(incrementalTables)}.`;
    if (reason) description += ` A change to ${labelsOf(reasons.keys())} may compute it again.`;
  }
  return { incrementalTables, isIncremental: incrementalTables.size > 0, description };
}

/** How an entry with this normalized, deterministic plan would refresh. It changes nothing. */
export function refreshMethodOf(normalized: Plan, maxBuildBytes = Number.POSITIVE_INFINITY): RefreshMethod {
  const query = planQuery(optimize(withoutViews(normalized), true));
  return refreshMethodOfPart(cutPlan(query, { contentKey: '', maxBuildBytes }));
}
