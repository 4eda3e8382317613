// Scalar, EXISTS and IN subqueries.

import { SqlError } from '../core/errors.js';
import { BOOLEAN } from '../core/types.js';
import { builderFor } from '../logical/build.js';
import { subqueryText, textOf } from '../logical/column-names.js';
import { type Expr, literal } from '../logical/expression.js';
import type { SubqueryTerm } from '../logical/syntax.js';
import { type Resolver, type Scope, visibleColumns, zoneOf } from './context.js';
import { analyzeCorrelated } from './correlation.js';
import { findLocal } from './names.js';
import { castColumns } from './output.js';

export function resolveSubquery(term: SubqueryTerm, scope: Scope, { resolveTerm }: Resolver): Expr {
  const { mode, query, tested: testedTerms, span } = term;
  const { context } = scope;
  const relation = analyzeCorrelated(query, scope, (parts, frameId) => findLocal(parts, scope, frameId));
  const { args, usedNames } = relation;
  scope.texts?.set(
    term,
    subqueryText(term, usedNames, (tested) => textOf(tested, scope.texts)),
  );
  const types = visibleColumns(relation).map(({ column }) => column.type);
  const subquery = {
    kind: 'Subquery',
    mode,
    testedCount: testedTerms.length,
    inputs: args,
    type: BOOLEAN,
    nullable: true,
  } as const;
  if (mode === 'exists') return { ...subquery, plan: relation.plan, nullable: false };
  if (mode === 'scalar') {
    if (types.length === 1) return { ...subquery, plan: castColumns(relation, types, context), type: types[0] };
    throw new SqlError(
      'INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN',
      `A scalar subquery must give one column, not ${types.length}.`,
    );
  }
  if (types.length !== testedTerms.length) {
    throw new SqlError(
      'DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH',
      `IN compares ${testedTerms.length} values with a subquery of ${types.length} columns.`,
    );
  }
  const { call } = builderFor(zoneOf(context), span);
  const tested = testedTerms.map(
    (value, i) => call('in', resolveTerm(value, scope), literal(null, types[i])).inputs[0],
  );
  return {
    ...subquery,
    plan: castColumns(
      relation,
      tested.map(({ type }) => type),
      context,
    ),
    inputs: [...tested, ...args],
  };
}
