// The arguments of higher-order functions.
import { SqlError } from '../core/errors.js';
import { repeatedName } from '../core/names.js';
import type { ScalarFunction } from '../functions/definition.js';
import { contains, type Expr } from '../logical/expression.js';
import type { FunctionTerm } from '../logical/syntax.js';
import type { Resolver, Scope } from './context.js';

/** A plain expression in the place of a lambda is one that ignores its parameters. */
export function resolveWithLambdas(
  { args }: FunctionTerm,
  definition: ScalarFunction,
  scope: Scope,
  { resolveTerm }: Resolver,
): Expr[] {
  const values = args.map((arg) => (arg.kind === 'Lambda' ? undefined : resolveTerm(arg, scope)));
  const outer = scope.variables ?? [];
  return args.map((arg, position) => {
    const names = arg.kind === 'Lambda' ? arg.parameters : [];
    const types = definition.lambdaParameters!(
      values.map((value) => value?.type),
      position,
      names.length,
    );
    if (arg.kind === 'Lambda' && types?.length !== names.length) {
      throw new SqlError(
        'INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH',
        `\`${definition.name}\` takes no lambda of ${names.length} parameters here.`,
        arg.span,
      );
    }
    if (!types) return values[position]!;
    if (repeatedName(names) !== undefined) {
      throw new SqlError(
        'INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES',
        'The parameters of a lambda must have different names.',
        arg.span,
      );
    }
    const slots = names.map((_, i) => outer.length + i);
    const own = names.map((name, i) => ({
      name,
      expr: { kind: 'Variable', slot: slots[i], type: types[i], nullable: true, inputs: [] } as const,
    }));
    const body =
      values[position] ??
      resolveTerm(arg.kind === 'Lambda' ? arg.body : arg, { ...scope, variables: [...outer, ...own] });
    if (contains(body, 'Subquery'))
      throw new SqlError(
        'UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.HIGHER_ORDER_FUNCTION',
        'A lambda cannot hold a subquery.',
        arg.span,
      );
    return { kind: 'Lambda', slots, inputs: [body], type: body.type, nullable: body.nullable };
  });
}
