// Each use of a view, CTE or SQL function is analyzed anew, so a short text that doubles them could fill the heap.
import { SqlError } from '../core/errors.js';
import type { Context } from './context.js';

const MAX_CLAUSES = 100_000;

export function countClause({ clauses }: Context): void {
  if (++clauses.count <= MAX_CLAUSES) return;
  throw new SqlError(
    'LIMIT_EXCEEDED.PLAN',
    `With its views, CTEs and SQL functions written out, the query has more than ${MAX_CLAUSES} clauses. Store a part of it in a table.`,
  );
}
