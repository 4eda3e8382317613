// Resolves the names and types of an expression.
import { atSpan, SqlError } from '../core/errors.js';
import { timeZone } from '../core/time-zone.js';
import { BOOLEAN, STRING, typeSql, VOID } from '../core/types.js';
import { converterOf } from '../functions/cast/converters.js';
import { builderFor, castCall } from '../logical/build.js';
import { expressionKey } from '../logical/canonical.js';
import { ownName } from '../logical/column-names.js';
import { constantValue, isFoldable } from '../logical/evaluate.js';
import { contains, type Expr, literal } from '../logical/expression.js';
import type { QualifiedName, SubqueryTerm, Term } from '../logical/syntax.js';
import { resolveCall } from './calls.js';
import type { Scope } from './context.js';
import { type Context, sameName, visibleColumns, zoneOf } from './context.js';
import { castColumns } from './output.js';
import { expandStar, fieldOf, findColumn, unresolvedColumn } from './scope.js';

function resolveName(parts: QualifiedName, scope: Scope): Expr | undefined {
  const variable = scope.variables?.findLast(({ name }) => sameName(name, parts[0]));
  if (variable) return parts.slice(1).reduce(fieldOf, variable.expr);
  const local = scope.find ? scope.find(parts) : findColumn(scope.columns, parts);
  const { outer } = scope.context;
  const argument = local ? undefined : outer?.resolve(parts);
  if (!outer || !argument) return local;
  const known = outer.args.findIndex((other) => expressionKey(other) === expressionKey(argument));
  return {
    kind: 'Outer',
    index: known < 0 ? outer.args.push(argument) - 1 : known,
    type: argument.type,
    nullable: argument.nullable,
    inputs: [],
  };
}

function resolveSubquery({ mode, query, tested: testedTerms, span }: SubqueryTerm, scope: Scope): Expr {
  const { context } = scope;
  const args: Expr[] = [];
  const relation = context.analyzeQuery(query, {
    ...context,
    outer: { args, resolve: (parts) => resolveName(parts, scope) },
  });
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
  const tested = testedTerms.map((term, i) => call('in', resolveTerm(term, scope), literal(null, types[i])).inputs[0]);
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

function resolveNode(term: Term, scope: Scope): Expr {
  const resolve = (child: Term) => resolveTerm(child, scope);
  const zone = zoneOf(scope.context);
  const apply = (name: string, args: readonly Expr[]) => builderFor(zone, term.span).apply(name, args);
  switch (term.kind) {
    case 'Literal':
      return literal(term.value, term.type);
    case 'TypedLiteral': {
      const value = converterOf(
        STRING,
        term.type,
        timeZone(term.type.kind === 'timestamp' ? zone() : 'UTC'),
        true,
      )(term.text);
      if (value === null)
        throw new SqlError('INVALID_TYPED_LITERAL', `'${term.text}' is not a valid ${typeSql(term.type)}.`);
      return literal(value, term.type);
    }
    case 'Parameter': {
      const value = scope.context.parameters.get(term.name);
      if (!value)
        throw new SqlError(
          'UNBOUND_SQL_PARAMETER',
          `No value was given for the parameter ${typeof term.name === 'string' ? `:${term.name}` : `number ${term.name + 1}`}.`,
        );
      return value;
    }
    case 'Name': {
      const found = resolveName(term.parts, scope);
      if (!found) throw unresolvedColumn(term.parts, scope.columns);
      return found;
    }
    case 'Function':
      return resolveCall(term, scope, { resolveTerm, resolveCondition });
    case 'Cast':
      return castCall(resolve(term.term), term.type, term.orNull, zone, term.span);
    case 'Case':
      return apply('case', [
        ...term.branches.flat().map(resolve),
        term.otherwise ? resolve(term.otherwise) : literal(null, VOID),
      ]);
    case 'Struct': {
      const fields = term.fields.flatMap((child) =>
        child.kind === 'Star' ? expandStar(child, scope.columns) : [{ name: ownName(child), expr: resolve(child) }],
      );
      return apply(
        'named_struct',
        fields.flatMap(({ name, expr }, i) => [literal(name ?? `col${i + 1}`, STRING), expr]),
      );
    }
    case 'Field':
      return fieldOf(resolve(term.term), term.name);
    case 'Subscript': {
      const [container, index] = [resolve(term.term), resolve(term.index)];
      const name = container.type.kind === 'struct' ? constantValue(index) : undefined;
      return typeof name === 'string' ? fieldOf(container, name) : apply('$item', [container, index]);
    }
    case 'Alias':
      return resolve(term.term);
    case 'Subquery':
      return resolveSubquery(term, scope);
    case 'Star':
      throw new SqlError('INVALID_USAGE_OF_STAR_OR_REGEX', '* cannot be used here.');
    case 'Lambda':
      throw new SqlError(
        'INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION',
        'A lambda can only be an argument of a higher-order function.',
      );
  }
}

export const resolveTerm = (term: Term, scope: Scope): Expr => atSpan(term.span, () => resolveNode(term, scope));

export function resolveCondition(term: Term, scope: Scope, clause: 'WHERE' | 'ON' | 'HAVING' | 'FILTER'): Expr {
  const condition = resolveTerm(term, scope);
  if (condition.type.kind !== 'boolean') {
    const name = clause === 'ON' ? 'JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE' : 'DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN';
    throw new SqlError(
      name,
      `The condition of ${clause} must be BOOLEAN, but is ${typeSql(condition.type)}.`,
      term.span,
    );
  }
  if ((clause === 'WHERE' || clause === 'ON') && contains(condition, 'Aggregate')) {
    throw new SqlError(
      clause === 'ON' ? 'UNSUPPORTED_EXPR_FOR_OPERATOR' : 'INVALID_WHERE_CONDITION',
      `${clause} cannot hold an aggregate function. Use HAVING.`,
      term.span,
    );
  }
  return condition;
}

/** An expression that reads no column; undefined if it is not foldable. */
export function resolveConstant(term: Term, context: Context): Expr | undefined {
  const expr = resolveTerm(term, { context, columns: [] });
  return isFoldable(expr) ? expr : undefined;
}
