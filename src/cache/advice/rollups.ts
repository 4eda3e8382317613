// Proposes rollups. Aggregations of the same tables start as one proposal for each shape, and two are merged for as long
// as filling and refreshing one rollup less gains more than reading a larger one costs.

import { DATE, STRING } from '../../core/types.js';
import { builderFor } from '../../logical/build.js';
import { expressionKey, planKey, uniqueExpressions } from '../../logical/canonical.js';
import type { AggregateCall, Expr, Named } from '../../logical/expression.js';
import { columnsIn, literal, named, substitute } from '../../logical/expression.js';
import type { Plan } from '../../logical/plan.js';
import { aggregate, outputOf } from '../../logical/plan.js';
import { Facts } from '../../optimizer/cache/facts.js';
import { planOfBlock } from '../../optimizer/cache/steps.js';
import { commonGrain, isWholeDays } from '../../optimizer/cache/time/grains.js';
import { groupedBy } from './grouped-by.js';
import type { Key, Need, TimeKey } from './rollup-needs.js';
import { isTimeKey } from './rollup-needs.js';
import type { Proposal } from './uses.js';
import { joinKeyOf } from './uses.js';
import { joinWorkOf, rowCountOf } from './work.js';

/** The shapes that take the most work are considered, and no more than these. */
const MAX_SHAPES = 20;
/** Filtering a cached group, and merging it if it passes. */
const GROUP_READING_WORK = 0.6;

const keyText = (key: Key) =>
  isTimeKey(key) ? `${expressionKey(key.time)}@${key.zone} ${key.grain}` : expressionKey(key);

/** The same need, in the columns of other leaves that are the same tables. */
function inColumnsOf(leaves: readonly Plan[], need: Need): Need {
  const columnsOf = (plans: readonly Plan[]) =>
    plans.toSorted((a, b) => planKey(a).localeCompare(planKey(b))).flatMap(outputOf);
  const targets = columnsOf(leaves);
  const columns = new Map(columnsOf(need.leaves).map(({ id }, i) => [id, targets[i]]));
  const move = <E extends Expr>(expr: E) => substitute(expr, columns) as E;
  const moveKey = (key: Key) => (isTimeKey(key) ? { ...key, time: move(key.time) } : move(key));
  return {
    ...need,
    leaves,
    joins: need.joins.map(move),
    keys: need.keys.map(moveKey),
    measures: need.measures.map(move),
    conditions: need.conditions.map((one) => ({ ...one, expr: move(one.expr), keys: one.keys.map(moveKey) })),
  };
}

const keysText = (keys: readonly Key[]) => [...new Set(keys.map(keyText))].sort().join();
const allKeysOf = ({ keys, conditions }: Need) => [
  ...keys,
  ...conditions.flatMap((one) => (one.isCheap ? one.keys : [])),
];

/** Equal for needs that differ only in their parameters. */
function shapeOf(need: Need): string {
  const dear = need.conditions.filter(({ isCheap }) => !isCheap).map(({ expr }) => expr);
  return `${need.isExact} ${keysText(allKeysOf(need))} ${keysText(need.measures)} ${keysText(dear)}`;
}

function startOf({ time, grain, zone }: TimeKey, sessionZone: string): Named {
  const build = builderFor(() => zone ?? sessionZone);
  if (!isWholeDays(grain)) return named(build.call('date_trunc', literal(grain, STRING), time), grain);
  const date = build.cast(time, DATE);
  if (grain !== 'day') return named(build.call('trunc', date, literal(grain, STRING)), grain);
  return named(date, date.kind === 'Column' ? date.name : grain);
}

/** Each time gets one key, of the coarsest grain that serves all. */
function groupsOf(keys: readonly Key[], zone: string): Named[] {
  const plain = uniqueExpressions(keys.filter((key): key is Expr => !isTimeKey(key)));
  const plainKeys = new Set(plain.map(expressionKey));
  const times = keys.filter(isTimeKey).filter(({ time }) => !plainKeys.has(expressionKey(time)));
  const byTime = groupedBy(times, (key) => `${expressionKey(key.time)}@${key.zone}`);
  return [
    ...plain.map((expr) => named(expr, expr.kind === 'Column' ? expr.name : 'key')),
    ...byTime.map((all) => startOf({ ...all[0], grain: commonGrain(all.map(({ grain }) => grain)) }, zone)),
  ];
}

function nameOf({ name, inputs }: AggregateCall): string {
  const columns = columnsIn(inputs);
  return columns.length === 0 && name === 'count'
    ? 'row_count'
    : `${name.replace('$', '')}_${columns[0]?.name ?? 'value'}`;
}

/** Makes the proposals for the needs of one join, all of which are in the same columns. */
class RollupMaker {
  readonly #facts = new Map<Need, Facts>();

  constructor(private readonly zone: string) {}

  proposalFor(needs: readonly Need[]): Proposal {
    const [{ leaves, joins }] = needs;
    const conditions = needs.flatMap((need) => need.conditions);
    const keepable = uniqueExpressions(conditions.filter(({ mayBeKept }) => mayBeKept).map(({ expr }) => expr));
    const kept = keepable.filter((condition) => needs.every((need) => this.#factsOf(need).implies(condition)));
    const keptFacts = new Facts(kept);
    const left = conditions.filter(({ expr }) => kept.length === 0 || !keptFacts.implies(expr));
    const groups = groupsOf([...needs.flatMap(({ keys }) => keys), ...left.flatMap(({ keys }) => keys)], this.zone);
    const measures = uniqueExpressions(needs.flatMap((need) => need.measures));
    const rows = planOfBlock({ leaves, conditions: [...joins, ...kept] });
    const plan = aggregate(
      rows,
      groups,
      measures.map((expr) => named(expr, nameOf(expr))),
    );
    const rowCount = rowCountOf(plan);
    const served = needs.map(({ use, dimensions }) => ({
      use,
      workLeft: dimensions.reduce((sum, other) => sum + joinWorkOf(rowCount, other), rowCount * GROUP_READING_WORK),
    }));
    return { kind: 'rollup', plan, rowCount, served };
  }

  #factsOf(need: Need): Facts {
    if (!this.#facts.has(need)) this.#facts.set(need, new Facts(need.conditions.map(({ expr }) => expr)));
    return this.#facts.get(need)!;
  }
}

type Cluster = Readonly<{ needs: readonly Need[]; proposal: Proposal; score: number }>;

function mayMerge(one: Cluster, other: Cluster): boolean {
  const [a] = one.needs;
  const [b] = other.needs;
  if (a.isExact || b.isExact) return a.isExact && b.isExact && keysText(allKeysOf(a)) === keysText(allKeysOf(b));
  // One use can be served in several ways, and counts once.
  const uses = new Set(one.needs.map(({ use }) => use));
  return !other.needs.some(({ use }) => uses.has(use));
}

/** Every cluster on the way is a proposal, also one that gained by its merge but was not carried on with. */
function clustered(needs: readonly Need[], zone: string, scoreOf: (proposal: Proposal) => number): Proposal[] {
  const maker = new RollupMaker(zone);
  const clusterOf = (members: readonly Need[]): Cluster => {
    const proposal = maker.proposalFor(members);
    return { needs: members, proposal, score: scoreOf(proposal) };
  };
  const shapes = groupedBy(needs, shapeOf)
    .filter((members) => members.length > 1 || !members[0].isLiteral)
    .map(clusterOf);
  const best = shapes.sort((a, b) => b.score - a.score).slice(0, MAX_SHAPES);
  const all = [...best];
  const live = new Set<Cluster>();
  let merges: { parts: readonly Cluster[]; merged: Cluster; gain: number }[] = [];
  const add = (cluster: Cluster) => {
    for (const other of [...live].filter((one) => mayMerge(one, cluster))) {
      const merged = clusterOf([...other.needs, ...cluster.needs]);
      const gain = merged.score - Math.max(0, other.score) - Math.max(0, cluster.score);
      if (gain <= 0) continue;
      merges.push({ parts: [other, cluster], merged, gain });
      all.push(merged);
    }
    live.add(cluster);
  };
  best.forEach(add);
  while (merges.length > 0) {
    const { parts, merged } = merges.reduce((a, b) => (b.gain > a.gain ? b : a));
    for (const part of parts) live.delete(part);
    merges = merges.filter((merge) => merge.parts.every((part) => live.has(part)));
    add(merged);
  }
  return all.map(({ proposal }) => proposal);
}

/** The newest need of each join gives its tables. */
export function proposeRollups(
  needs: readonly Need[],
  zone: string,
  scoreOf: (proposal: Proposal) => number,
): Proposal[] {
  const byJoin = groupedBy(needs, ({ leaves, joins }) => joinKeyOf({ leaves, conditions: joins }));
  return byJoin.flatMap((alike) => {
    const { leaves } = alike.at(-1)!;
    return alike.length > 1
      ? clustered(
          alike.map((need) => inColumnsOf(leaves, need)),
          zone,
          scoreOf,
        )
      : [];
  });
}
