// Resolves function calls.
import { SqlError } from '../core/errors.js';
import { didYouMean } from '../core/suggest.js';
import { type ArrayType, INT } from '../core/types.js';
import type { Value } from '../core/values.js';
import { findFunction, publicFunctionNames } from '../functions/registry.js';
import { builderFor } from '../logical/build.js';
import { functionNameOf } from '../logical/call-names.js';
import { evaluateConstant } from '../logical/evaluate.js';
import { contains, type Expr, literal } from '../logical/expression.js';
import type { FunctionTerm } from '../logical/syntax.js';
import type { Resolver, Scope } from './context.js';
import { zoneOf } from './context.js';
import { resolveWithLambdas } from './lambdas.js';
import { occasionOf } from './occasion.js';
import { expandStar } from './scope.js';

function resolveArguments({ name, args }: FunctionTerm, scope: Scope, { resolveTerm }: Resolver): Expr[] {
  return args.flatMap((arg) => {
    if (arg.kind === 'Star')
      return name === 'count' && args.length === 1 && arg.qualifier.length === 0
        ? [literal(1, INT)]
        : expandStar(arg, scope.columns).map(({ expr }) => expr);
    const expr = resolveTerm(arg, scope);
    const isListParameter = name === 'in' && arg !== args[0] && arg.kind === 'Parameter' && expr.type.kind === 'array';
    return isListParameter
      ? (evaluateConstant(expr) as Value[]).map((value) => literal(value, (expr.type as ArrayType).element))
      : [expr];
  });
}

export function resolveCall(term: FunctionTerm, scope: Scope, resolver: Resolver): Expr {
  const definition = findFunction(functionNameOf(term));
  if (!definition)
    throw new SqlError(
      'UNRESOLVED_ROUTINE',
      `There is no function \`${term.name}\`.${didYouMean(term.name, publicFunctionNames())}`,
    );
  const inner = definition.kind === 'aggregate' ? { ...scope, find: undefined } : scope;
  const call = builderFor(zoneOf(scope.context), term.span, occasionOf(term, scope.context)).apply(
    definition.name,
    definition.kind === 'scalar' && definition.lambdaParameters
      ? resolveWithLambdas(term, definition, scope, resolver)
      : resolveArguments(term, inner, resolver),
  );
  if (definition.kind !== 'aggregate' || call.kind !== 'Aggregate') {
    if (term.distinct || term.filter)
      throw new SqlError(
        'INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX',
        `\`${term.name}\` takes neither DISTINCT nor FILTER.`,
      );
    return call;
  }
  const inputs = term.filter ? [...call.inputs, resolver.resolveCondition(term.filter, inner, 'FILTER')] : call.inputs;
  if (inputs.some((input) => contains(input, 'Aggregate'))) {
    throw new SqlError(
      'NESTED_AGGREGATE_FUNCTION',
      'An aggregate function cannot be inside another. Compute the inner one in a subquery.',
    );
  }
  return {
    ...call,
    inputs,
    distinct: term.distinct === true && !definition.ignoresDuplicates,
    filtered: term.filter !== undefined,
  };
}
