// Why an entry cannot answer part of a query.
import type { Expr } from '../../logical/expression.js';
import { readableSql } from '../../logical/expression-sql.js';
import type { Plan } from '../../logical/plan.js';

/** Of several attempts, the one that got furthest has the reason worth telling. The text is made only if it is asked for. */
export class Miss {
  constructor(
    readonly progress: number,
    readonly reason: () => string,
  ) {}
}

export const furthest = (a: Miss | undefined, b: Miss) => (a && a.progress >= b.progress ? a : b);

export function nameOfLeaf(leaf: Plan): string {
  switch (leaf.kind) {
    case 'Scan':
      return leaf.table.label.replace(/^spark_catalog\.default\./, '');
    case 'Join':
      return `a ${leaf.joinType} join`;
    case 'Aggregate':
      return leaf.aggregates.length === 0 ? 'a DISTINCT' : 'an aggregation';
    case 'Limit':
      return 'a LIMIT';
    default:
      return `a ${leaf.kind.toLowerCase()}`;
  }
}

export const lacksInput = (leaf: Plan) =>
  new Miss(1, () =>
    leaf.kind === 'Scan'
      ? `The cache has ${nameOfLeaf(leaf)} in an inner join, and the query has no inner join of it to the same tables.`
      : `The cache holds the result of ${nameOfLeaf(leaf)} that the query does not have in the same form.`,
  );

export const isNarrower = (condition: Expr) =>
  new Miss(2, () => `The cache keeps only rows where ${readableSql(condition)}, and the query's filter is wider.`);
export const lacksColumn = (column: Expr) => new Miss(3, () => `The cache lacks the column ${readableSql(column)}.`);
export const lacksGroup = (column: Expr) =>
  new Miss(3, () => `The cache is not grouped by ${readableSql(column)}, or lacks that column.`);
export const cannotRollUp = (aggregate: Expr) =>
  new Miss(4, () => `${readableSql(aggregate)} cannot be computed from the cache's groups and aggregates.`);

export const isDearer = () => new Miss(5, () => 'It could answer the query, but another cache is cheaper.');
