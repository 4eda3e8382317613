// Calls of functions that CREATE FUNCTION defined. The body takes the call's place, so the cache's keys hold it.

import type { TableColumn } from '../core/declared-types.js';
import { SqlError } from '../core/errors.js';
import { sameName } from '../core/names.js';
import { typeSql } from '../core/types.js';
import { canPassAs } from '../functions/coercion.js';
import { wrongArgumentCount } from '../functions/overloads.js';
import { builderFor } from '../logical/build.js';
import { textOf } from '../logical/column-names.js';
import { evaluatingOnce } from '../logical/evaluate-once.js';
import type { Expr } from '../logical/expression.js';
import { positionalArguments } from '../logical/named-arguments.js';
import type { Routine } from '../logical/statement.js';
import type { FunctionTerm, QualifiedName, Term } from '../logical/syntax.js';
import { parseExpression } from '../parser/parse.js';
import { type FoundRoutine, type Resolver, type Scope, zoneOf } from './context.js';
import { fieldOf } from './scope.js';

/** The error's position is in the function's text, so it is dropped and the function is named instead. */
export const inRoutine = ({ name }: Routine, error: unknown) =>
  error instanceof SqlError ? new SqlError(error.condition, `In the function ${name}: ${error.reason}`) : error;

function bodyOf(
  { routine, routines }: FoundRoutine,
  args: readonly Expr[],
  outer: Scope,
  { resolveTerm }: Resolver,
): Expr {
  const context = {
    ...outer.context,
    routines,
    outer: undefined,
    sessionVariables: undefined,
    routineArguments: undefined,
  };
  const find = (parts: QualifiedName) => {
    const [name, ...fields] = parts.length > 1 && sameName(parts[0], routine.name) ? parts.slice(1) : parts;
    const arg = args[routine.parameters.findIndex((parameter) => sameName(parameter.name, name))];
    return arg && fields.reduce(fieldOf, arg);
  };
  // The caller's lambda variables keep their slots, but the body cannot name them.
  const variables = outer.variables?.map(({ expr }) => ({ name: '', expr }));
  try {
    const body = resolveTerm(parseExpression(routine.body), { context, columns: [], find, fallback: find, variables });
    return routine.returns ? builderFor(zoneOf(context)).cast(body, routine.returns) : body;
  } catch (error) {
    throw inRoutine(routine, error);
  }
}

const parsedDefaults = new WeakMap<Routine['parameters'], (Term | undefined)[]>();

/** They are the same terms each time, by which the text of a call finds them. */
function defaultsOf(parameters: Routine['parameters']): (Term | undefined)[] {
  const parse = (parameter: TableColumn) =>
    parameter.default === undefined ? undefined : parseExpression(parameter.default);
  if (!parsedDefaults.has(parameters)) parsedDefaults.set(parameters, parameters.map(parse));
  return parsedDefaults.get(parameters)!;
}

const writtenArguments = (term: FunctionTerm, parameters: Routine['parameters']) =>
  positionalArguments(term, { parameterNames: parameters.map(({ name }) => name) }, defaultsOf(parameters));

/** One for each parameter, with its type. */
export function routineArgumentsOf(
  term: FunctionTerm,
  { name, parameters }: Routine,
  scope: Scope,
  resolver: Pick<Resolver, 'resolveTerm'>,
): Expr[] {
  const defaults = defaultsOf(parameters);
  const written = writtenArguments(term, parameters);
  const terms = parameters.map((_, i) => written[i] ?? defaults[i]);
  if (written.length > parameters.length || terms.includes(undefined!))
    throw wrongArgumentCount(name, [defaults.filter((value) => !value).length, parameters.length], written.length);
  const { cast } = builderFor(zoneOf(scope.context), term.span);
  return parameters.map(({ type }, i) => {
    const arg = resolver.resolveTerm(terms[i], i < written.length ? scope : { context: scope.context, columns: [] });
    if (!canPassAs(arg.type, type))
      throw new SqlError(
        'DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE',
        `Argument ${i + 1} of \`${name}\` must be ${typeSql(type)}, but is ${typeSql(arg.type)}.`,
      );
    return cast(arg, type);
  });
}

export function resolveRoutine(term: FunctionTerm, found: FoundRoutine, scope: Scope, resolver: Resolver): Expr {
  const { name, parameters, tableColumns } = found.routine;
  if (tableColumns) throw new SqlError('UNRESOLVED_ROUTINE', `\`${name}\` is a table function, which belongs in FROM.`);
  if (term.distinct || term.filter || term.ignoreNulls || term.withinGroup)
    throw new SqlError(
      'INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX',
      `\`${name}\` is not an aggregate function.`,
    );
  const args = routineArgumentsOf(term, found.routine, scope, resolver);
  const written = writtenArguments(term, parameters);
  scope.texts?.set(term, `${found.qualifiedName}(${written.map((arg) => textOf(arg, scope.texts)).join(', ')})`);
  return evaluatingOnce(bodyOf(found, args, scope, resolver), args);
}
