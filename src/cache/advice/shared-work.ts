// Finds the joins and scans that several queries repeat, and for each the smallest plan that would serve them all.
import { expressionKeyWith, planKey } from '../../logical/canonical.js';
import { type Column, columnsIn, contains, type Expr, isCall, passed } from '../../logical/expression.js';
import { filter, join, outputOf, type Plan, project } from '../../logical/plan.js';
import { isDeterministicPlan } from '../../logical/properties.js';
import { allPlansOf, subqueriesOf } from '../../logical/walk.js';
import { Miss } from '../../optimizer/cache/miss.js';
import { bestOf, type Pairing } from '../../optimizer/cache/pairing.js';
import { type SelectBlock, selectBlockOf } from '../../optimizer/cache/select-block.js';
import { rewriteByNeed } from '../../optimizer/needs.js';
import type { QueryRecord } from '../history.js';

/** One query's use of a block that reads tables. */
type Use = Readonly<{
  record: QueryRecord;
  block: SelectBlock;
  wanted: readonly Expr[];
  aggregation: Plan | undefined;
  elapsedMs: number;
}>;

export type SharedWork = Readonly<{ plan: Plan; records: readonly QueryRecord[]; savedMs: number }>;

const isBase = (leaf: Plan): boolean =>
  leaf.kind === 'Join'
    ? leaf.inputs.every((input) => selectBlockOf(input).leaves.every(isBase))
    : ['Scan', 'Range', 'InMemoryRelation'].includes(leaf.kind);

function findUses(record: QueryRecord): Use[] {
  const found: Omit<Use, 'elapsedMs'>[] = [];
  for (const root of [
    record.plan,
    ...allPlansOf(record.plan)
      .flatMap(subqueriesOf)
      .map(({ plan }) => plan),
  ]) {
    const aggregations = new Map<Plan, Plan>();
    rewriteByNeed(root, outputOf(root), (plan, isNeeded) => {
      const block = selectBlockOf(plan);
      if (plan.kind === 'Aggregate' && root === record.plan && isDeterministicPlan(plan))
        aggregations.set(plan.inputs[0], plan);
      if (!block.leaves.every((leaf) => isBase(leaf) && isDeterministicPlan(leaf))) return undefined;
      const output = outputOf(plan).filter(isNeeded);
      found.push({
        record,
        block,
        wanted: output.map(({ id }) => block.values.get(id)!),
        aggregation: aggregations.get(plan),
      });
      return { kind: 'Values', inputs: [], output, rows: [] };
    });
  }
  return found.map((use) => ({ ...use, elapsedMs: record.elapsedMs / found.length }));
}

const knownUses = new WeakMap<QueryRecord, Use[]>();
const usesOf = (record: QueryRecord) => knownUses.get(record) ?? knownUses.set(record, findUses(record)).get(record)!;

const isJoinCondition = (condition: Expr) =>
  isCall(condition, '=') &&
  condition.inputs.every((side) => columnsIn([side]).length > 0) &&
  !contains(condition, 'Outer');

/** Equal for blocks that join the same tables in the same way. */
function joinKeyOf({ leaves, conditions }: SelectBlock): string {
  const names = new Map(leaves.flatMap((leaf) => outputOf(leaf).map(({ id }, i) => [id, `${planKey(leaf)}.${i}`])));
  return `${leaves.map(planKey).sort()} ${conditions
    .filter(isJoinCondition)
    .map((condition) => expressionKeyWith(condition, ({ id }) => names.get(id)!))
    .sort()}`;
}

function pair(shared: SelectBlock, { block }: Use): Pairing | undefined {
  const pairing = bestOf(shared, block, (found) => found);
  return pairing instanceof Miss ? undefined : pairing;
}

const MAX_TEMPLATES = 8;

function commonConditions(block: SelectBlock, uses: readonly Use[]): Expr[] {
  const joins = block.conditions.filter(isJoinCondition);
  const holdsForAll = (condition: Expr) =>
    !contains(condition, 'Outer') && uses.every((use) => pair({ ...block, conditions: [...joins, condition] }, use));
  return block.conditions.filter((condition) => joins.includes(condition) || holdsForAll(condition));
}

/** The shared join, after the filters that all uses have, with only the columns that some use reads. */
function planFor(shared: SelectBlock, uses: readonly Use[]): Plan {
  const [{ aggregation }] = uses;
  if (aggregation && uses.every((use) => use.aggregation && planKey(use.aggregation) === planKey(aggregation)))
    return aggregation;
  // Of `x > 5` and `x > 50` only the first holds for all, so each use's own filters get a try.
  const [template, conditions] = uses
    .map(({ block }) => block)
    .filter((block) => joinKeyOf(block) === joinKeyOf(shared))
    .slice(-MAX_TEMPLATES)
    .map((block) => [block, commonConditions(block, uses)] as const)
    .reduce((a, b) => (b[1].length > a[1].length ? b : a), [
      shared,
      shared.conditions.filter(isJoinCondition),
    ] as const);
  const columns = template.leaves.flatMap(outputOf);
  const needed = new Set<Column>();
  for (const use of uses) {
    const pairing = pair({ ...template, conditions }, use);
    const read = new Set(columnsIn([...use.wanted, ...(pairing?.residual ?? [])]).map(({ id }) => id));
    for (const column of columns)
      if (read.has((pairing?.translate(column) as Column | undefined)?.id ?? 0)) needed.add(column);
  }
  const kept = needed.size > 0 ? columns.filter((column) => needed.has(column)) : columns.slice(0, 1);
  return project(
    filter(
      template.leaves.reduce((left, right) => join('inner', left, right, [])),
      conditions,
    ),
    kept.map(passed),
  );
}

/** All but the first of the uses would be saved. */
const savingOf = (uses: readonly Use[]) => uses.reduce((sum, use) => sum + use.elapsedMs, 0) * (1 - 1 / uses.length);

/** Best first. Each use counts for one result only. */
export function findSharedWork(records: readonly QueryRecord[]): SharedWork[] {
  let uses = records.flatMap(usesOf);
  const isWorthSharing = ({ leaves, conditions }: SelectBlock) =>
    leaves.length > 1 || conditions.length > 0 || leaves[0].kind === 'Scan' || leaves[0].kind === 'Join';
  const templates = [...new Map(uses.map(({ block }) => [joinKeyOf(block), block])).values()].filter(isWorthSharing);
  const results: SharedWork[] = [];
  while (templates.length > 0) {
    const options = templates.map((template) => {
      const members = uses.filter((use) =>
        pair({ ...template, conditions: template.conditions.filter(isJoinCondition) }, use),
      );
      // A use of a larger join saves only the part that this one covers.
      const covered = members.map((use) => ({
        ...use,
        elapsedMs: (use.elapsedMs * template.leaves.length) / use.block.leaves.length,
      }));
      return {
        template,
        members,
        savedMs: new Set(members.map(({ record }) => record)).size > 1 ? savingOf(covered) : 0,
      };
    });
    const { template, members, savedMs } = options.reduce((a, b) => (b.savedMs > a.savedMs ? b : a));
    if (savedMs === 0) break;
    const areAlike = members.every(({ block }) => block.leaves.length === template.leaves.length);
    const served = areAlike ? members : members.map((use) => ({ ...use, aggregation: undefined }));
    results.push({
      plan: planFor(template, served),
      records: [...new Set(members.map(({ record }) => record))],
      savedMs,
    });
    templates.splice(templates.indexOf(template), 1);
    uses = uses.filter((use) => !members.includes(use));
  }
  return results;
}
