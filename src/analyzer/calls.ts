// Resolves function calls.

import { SqlError, unsupported } from '../core/errors.js';
import { adviceOnFunction } from '../core/habits.js';
import { didYouMean } from '../core/suggest.js';
import { timeZone } from '../core/time-zone.js';
import { type ArrayType, BOOLEAN, INT } from '../core/types.js';
import { valueSql } from '../core/value-text.js';
import type { Value } from '../core/values.js';
import { lastWinName } from '../functions/collection/last-key-wins.js';
import type { AggregateFunction, Builder, FunctionDefinition } from '../functions/definition.js';
import { findFunction, publicFunctionNames } from '../functions/registry.js';
import { missingFeatureOf } from '../functions/unsupported.js';
import { builderFor } from '../logical/build.js';
import { functionNameOf } from '../logical/call-names.js';
import { expressionKey } from '../logical/canonical.js';
import { textOf } from '../logical/column-names.js';
import { evaluateConstant, overloadOf } from '../logical/evaluate.js';
import { contains, type Expr, literal } from '../logical/expression.js';
import { positionalArguments } from '../logical/named-arguments.js';
import type { FunctionTerm, Term } from '../logical/syntax.js';
import { callSiteOf } from './call-site.js';
import { type Resolver, type Scope, zoneOf } from './context.js';
import { starItemsIn } from './frames/references.js';
import { resolveWithLambdas } from './lambdas.js';
import { paddedOperands } from './padding.js';

function resolveArguments({ name, args, distinct }: FunctionTerm, scope: Scope, { resolveTerm }: Resolver): Expr[] {
  return args.flatMap((arg) => {
    if (arg.kind === 'Star')
      return name === 'count' && args.length === 1 && arg.qualifier.length === 0 && !distinct && !arg.except
        ? [literal(1, INT)]
        : starItemsIn(arg, scope).map(({ expr }) => expr);
    const expr = resolveTerm(arg, scope);
    const isListParameter = name === 'in' && arg !== args[0] && arg.kind === 'Parameter' && expr.type.kind === 'array';
    return isListParameter
      ? (evaluateConstant(expr) as Value[]).map((value) => literal(value, (expr.type as ArrayType).element))
      : [expr];
  });
}

function checkSyntax(term: FunctionTerm, definition: FunctionDefinition): void {
  const aggregate = definition.kind === 'aggregate' ? definition : undefined;
  const misplaced = [
    term.distinct && !aggregate && 'DISTINCT',
    term.filter && !aggregate && 'FILTER',
    term.ignoreNulls && !aggregate?.takesNullTreatment && 'IGNORE NULLS',
    term.withinGroup && !aggregate?.withinGroup && 'WITHIN GROUP',
  ].find(Boolean);
  if (misplaced)
    throw new SqlError(
      'INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX',
      `\`${term.name}\` does not take ${misplaced}.`,
    );
}

/** What the clauses around an aggregate's parentheses add to its arguments. */
function withClauses(
  args: readonly Expr[],
  term: FunctionTerm,
  definition: AggregateFunction,
  build: Builder<Expr>,
  resolve: (term: Term) => Expr,
): readonly Expr[] {
  if (definition.takesNullTreatment && term.ignoreNulls !== undefined && args.length > 0)
    return [args[0], literal(term.ignoreNulls, BOOLEAN)];
  const keys = (term.withinGroup ?? []).map(({ term: key, ascending, nullsFirst = ascending }) => {
    const value = resolve(key);
    // So that a definition can tell by identity that it is ordered by its own argument.
    return { value: args.find((arg) => expressionKey(arg) === expressionKey(value)) ?? value, ascending, nullsFirst };
  });
  return definition.withinGroup?.(args, keys, build, term.distinct === true) ?? args;
}

/** Spark names `a + b` by what it resolves to, such as `date_add(a, b)`, and shows timestamps in the session's zone. */
function noteName(term: FunctionTerm, args: readonly Expr[], call: Expr, { texts, context }: Scope): void {
  if (!texts) return;
  term.args.forEach((arg, i) => {
    const resolved = args[i];
    if (
      arg.kind === 'TypedLiteral' &&
      resolved?.kind === 'Literal' &&
      resolved.type.kind === 'timestamp' &&
      args.length === term.args.length &&
      !term.argumentNames
    )
      texts.set(arg, valueSql(resolved.value, resolved.type, timeZone(zoneOf(context)())));
  });
  const columnName = call.kind === 'Call' && !args.includes(call) ? overloadOf(call).columnName : undefined;
  if (columnName) texts.set(term, columnName(term.args.map((arg) => textOf(arg, texts))));
}

function unknownFunction(name: string, { context }: Scope): SqlError {
  const feature = missingFeatureOf(name);
  if (feature) return unsupported(`\`${name}\`, like all else for ${feature},`);
  const advice =
    adviceOnFunction(name) ?? didYouMean(name, [...(context.functions?.keys() ?? []), ...publicFunctionNames()]);
  return new SqlError('UNRESOLVED_ROUTINE', `There is no function \`${name}\`.${advice}`);
}

export function resolveCall(written: FunctionTerm, scope: Scope, resolver: Resolver): Expr {
  const definition = findFunction(scope.context.functions?.get(written.name.toLowerCase()) ?? functionNameOf(written));
  if (!definition) throw unknownFunction(written.name, scope);
  const term = { ...written, args: positionalArguments(written, definition) };
  checkSyntax(term, definition);
  const inner = definition.kind === 'aggregate' ? { ...scope, find: undefined, operand: undefined } : scope;
  const build = builderFor(zoneOf(scope.context), term.span, callSiteOf(written, scope.context));
  const args =
    definition.kind === 'scalar' && definition.lambdaParameters
      ? resolveWithLambdas(term, definition, scope, resolver)
      : resolveArguments(term, inner, resolver);
  const lastKeyWins = scope.context.settings.get('spark.sql.mapKeyDedupPolicy') === 'LAST_WIN';
  const twin = lastKeyWins ? findFunction(lastWinName(definition.name)) : undefined;
  const call = build.apply(
    (twin ?? definition).name,
    definition.kind === 'aggregate'
      ? withClauses(args, term, definition, build, (key) => resolver.resolveTerm(key, inner))
      : paddedOperands(definition.name, args),
  );
  noteName(written, args, call, scope);
  if (definition.kind !== 'aggregate' || call.kind !== 'Aggregate') return call;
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
