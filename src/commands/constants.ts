// The constants in a command, such as a default or a partition's value.

import { rootContext } from '../analyzer/analyze.js';
import { resolveConstant } from '../analyzer/expressions.js';
import type { DataType } from '../core/types.js';
import type { StatementContext } from '../engine/statement-context.js';
import { builderFor } from '../logical/build.js';
import type { Expr } from '../logical/expression.js';
import type { Term } from '../logical/syntax.js';

export const sessionZone = ({ settings }: StatementContext) => settings.get('spark.sql.session.timeZone');

/** Undefined if the term is not foldable. */
export function constantIn(term: Term, context: StatementContext): Expr | undefined {
  const inputs = context.analyzerInputs(({ name }) => {
    throw context.loader.notFound(name);
  });
  return resolveConstant(term, rootContext(inputs));
}

export const castIn = (value: Expr, type: DataType, context: StatementContext) =>
  builderFor(() => sessionZone(context)).cast(value, type);
