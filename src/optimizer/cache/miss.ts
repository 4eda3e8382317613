// Why an entry cannot answer part of a query.

import { someNode } from '../../core/tree.js';
import { expressionKey, planKey } from '../../logical/canonical.js';
import type { Expr } from '../../logical/expression.js';
import { columnsIn } from '../../logical/expression.js';
import { readableSql } from '../../logical/expression-sql.js';
import type { Plan } from '../../logical/plan.js';
import type { Rewriter } from './rewriter.js';
import type { SelectBlock } from './select-block.js';
import { stepInputsOf } from './steps.js';

/** Of several attempts, the one that got furthest has the reason worth telling. The text is made only if it is asked for. */
export class Miss {
  constructor(
    readonly progress: number,
    readonly reason: () => string,
  ) {}

  /** The query reads the entry's tables in the same way, but needs other rows or columns. */
  get isNear(): boolean {
    return this.progress >= 2;
  }

  /** The entry could answer, and lost to another by its cost. */
  get dependsOnCost(): boolean {
    return this.progress >= 5;
  }
}

/** The first, if both got equally far. */
export const furthest = (a: Miss, b: Miss | undefined) => (b && b.progress > a.progress ? b : a);

const withArticle = (noun: string) => `${/^[aeio]/.test(noun) ? 'an' : 'a'} ${noun}`;

export function nameOfLeaf(leaf: Plan): string {
  switch (leaf.kind) {
    case 'Scan':
      return leaf.table.label.replace(/^spark_catalog\.default\./, '');
    case 'Join':
      return withArticle(`${leaf.joinType} join`);
    case 'Expand':
      return 'a ROLLUP, CUBE or UNPIVOT';
    case 'Aggregate':
      return leaf.aggregates.length === 0 ? 'a DISTINCT' : 'an aggregation';
    case 'Limit':
      return 'a LIMIT';
    default:
      return withArticle(leaf.kind.toLowerCase());
  }
}

/** Its reason is worked out only for whoever asks, with `tryCachedPlan`. */
export const UNTRIED = new Miss(0, () => 'It lacks rows or columns that the query reads.');
export const UNRELATED = new Miss(0, () => 'The query does not have its inputs.');

export const lacksForm = (leaf: Plan) =>
  new Miss(1, () => `The cache holds the result of ${nameOfLeaf(leaf)} that the query does not have in the same form.`);

/** The query's block has no partner for one of the cached block's leaves. */
export function lacksInput(cached: SelectBlock, leaf: Plan, query: SelectBlock): Miss {
  if (leaf.inputs.length > 0) return lacksForm(leaf);
  const name = nameOfLeaf(leaf);
  if (cached.leaves.length > 1)
    return new Miss(
      1,
      () => `The cache has ${name} in an inner join, and the query has no inner join of it to the same tables.`,
    );
  const readsLeaf = (plan: Plan) => someNode(plan, (node) => planKey(node) === planKey(leaf));
  if (stepInputsOf(query).some(readsLeaf))
    return new Miss(
      1.5,
      () =>
        `The query looks up rows of ${name} in an outer, semi or anti join, and the cache holds only groups of them.`,
    );
  const between = query.leaves.find(readsLeaf);
  if (!between) return UNRELATED;
  return new Miss(
    1.5,
    () => `The query takes the rows of ${name} through ${nameOfLeaf(between)} that the cache does not have.`,
  );
}

export const isNarrower = (condition: Expr) =>
  new Miss(2, () => `The cache keeps only rows where ${readableSql(condition)}, and the query may need others.`);
export const dropsGroups = (condition: Expr) =>
  new Miss(
    1.5,
    () => `The cache keeps only groups where ${readableSql(condition)}, so no other groups can be made of them.`,
  );
export const lacksColumn = (column: Expr) => new Miss(3, () => `The cache lacks the column ${readableSql(column)}.`);

/** Takes a rewriter for the keys of the cached groups, which has a lack. */
export const lacksGroup = (rewriter: Rewriter) =>
  new Miss(3, () => {
    const { column, neededBy } = rewriter.lack!;
    const kept = rewriter.buckets.find(({ reading }) => expressionKey(reading.time) === expressionKey(column))?.reading;
    const key = rewriter.held.find(({ expr }) => columnsIn([expr]).some(({ id }) => id === column.id))?.expr;
    if (!key) return `The cache is not grouped by ${readableSql(column)}, or lacks that column.`;
    if (!kept)
      return `The cache is grouped by ${readableSql(key)}, from which ${readableSql(neededBy)} cannot be computed.`;
    const grain = kept.zone ? `${kept.grain} in ${kept.zone}` : kept.grain;
    return `The cache keeps ${readableSql(column)} only by ${grain}, from which ${readableSql(neededBy)} cannot be computed.`;
  });

export const cannotAddEdges = () =>
  new Miss(
    4,
    () => "The query's range of time starts or ends inside a cached bucket, and it cannot be computed in parts.",
  );
export const cannotRollUp = (aggregate: Expr) =>
  new Miss(4, () => `${readableSql(aggregate)} cannot be computed from the cache's groups and aggregates.`);

export const isDearer = () => new Miss(5, () => 'It could answer the query, but another cache is cheaper.');
