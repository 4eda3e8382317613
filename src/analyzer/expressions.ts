// Resolves the names and types of an expression.

import { atSpan, SqlError } from '../core/errors.js';
import { timeZone } from '../core/time-zone.js';
import { BOOLEAN, isDatetime, isNested, STRING, typeSql, VOID } from '../core/types.js';
import { converterOf } from '../functions/cast/converters.js';
import { findFunction } from '../functions/registry.js';
import { builderFor, castCall } from '../logical/build.js';
import { ownName, textOf } from '../logical/column-names.js';
import { constantValue, isFoldable } from '../logical/evaluate.js';
import { evaluatingOnce } from '../logical/evaluate-once.js';
import { contains, type Expr, literal } from '../logical/expression.js';
import { isDeterministic } from '../logical/properties.js';
import type { FunctionTerm, Term } from '../logical/syntax.js';
import { parseName } from '../parser/parse.js';
import { callSiteOf } from './call-site.js';
import { resolveCall } from './calls.js';
import { countClause } from './clause-limit.js';
import { type ConditionClause, checkedCondition } from './conditions.js';
import { type Context, constantIn, notingToday, type Resolver, type Scope, zoneOf } from './context.js';
import { liftIfOuter, liftOuterAggregates } from './correlation.js';
import { starItemsIn } from './frames/references.js';
import { inputFileOf } from './input-file.js';
import { resolveName } from './names.js';
import { resolveRoutine } from './routines.js';
import { fieldOf, findColumn } from './scope.js';
import { resolveSubquery } from './subqueries.js';
import { resolveWindow } from './windows.js';

/** IDENTIFIER() of a parameter or another constant. The parser has replaced those of plain text. */
function resolveIdentifier({ args, span }: FunctionTerm, scope: Scope): Expr {
  const expr = args.length === 1 ? resolveConstant(args[0], scope.context) : undefined;
  const text = expr && constantIn(scope.context, expr);
  if (typeof text !== 'string')
    throw new SqlError('NOT_A_CONSTANT_STRING.NOT_CONSTANT', 'IDENTIFIER takes a constant string.');
  return resolveTerm({ kind: 'Name', parts: parseName(text), span }, scope);
}

function noteStars(terms: readonly Term[], scope: Scope): void {
  for (const term of terms)
    if (term.kind === 'Star')
      scope.texts?.set(
        term,
        starItemsIn(term, scope)
          .map(({ name }) => name)
          .join(', '),
      );
}

function resolveSubscript(container: Expr, index: Expr, { context }: Scope, span: Term['span']): Expr {
  const { kind } = container.type;
  if (!isNested(container.type) && kind !== 'void')
    throw new SqlError(
      'INVALID_EXTRACT_BASE_FIELD_TYPE',
      `Nothing can be taken from a value of type ${typeSql(container.type)}.`,
    );
  const name = constantValue(index);
  const holdsStructs = container.type.kind === 'array' && container.type.element.kind === 'struct';
  if (typeof name === 'string' && (kind === 'struct' || holdsStructs)) return fieldOf(container, name);
  const item = builderFor(zoneOf(context), span).call('$item', container, index);
  // Maps cannot be the keys that pair a subquery's rows with outer ones, but what is taken from them can.
  return kind === 'map' ? liftIfOuter(item, context.outer) : item;
}

/** A field that is taken from a struct, or from a map by a string, keeps its name in a new struct. */
function fieldNameOf(term: Term): string | undefined {
  if (term.kind === 'Field') return term.name;
  const key = term.kind === 'Subscript' && term.index.kind === 'Literal' ? term.index.value : undefined;
  return typeof key === 'string' ? key : ownName(term);
}

/** However it was written, a struct's field is named `s.x` and a map's value `m[x]`. */
function notedAccess(
  term: Extract<Term, { kind: 'Field' | 'Subscript' }>,
  key: string | undefined,
  access: Expr,
  { texts }: Scope,
): Expr {
  if (key === undefined || access.kind !== 'Call') return access;
  texts?.set(term, textOf(term.term, texts) + (access.name === '$item' ? `[${key}]` : `.${key}`));
  return access;
}

function resolveFunction(term: FunctionTerm, scope: Scope): Expr {
  if (term.name === 'identifier') return resolveIdentifier(term, scope);
  const path = term.name === 'input_file_name' && term.args.length === 0 && inputFileOf(scope);
  if (path) return path;
  const definition = findFunction(term.name);
  const routine = !definition && !scope.context.functions?.has(term.name) && scope.context.routines(term.name);
  if (routine) {
    countClause(scope.context);
    return resolveRoutine(term, routine, scope, RESOLVER);
  }
  if (definition?.kind === 'window')
    throw new SqlError('WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE', `\`${term.name}\` needs an OVER clause.`);
  const [first] = term.args;
  if (
    term.name === 'count' &&
    term.args.length === 1 &&
    first.kind === 'Star' &&
    first.qualifier.length > 0 &&
    !term.distinct &&
    !findColumn(scope.columns, first.qualifier)
  )
    throw new SqlError('_LEGACY_ERROR_TEMP_1021', 'count(table.*) is ambiguous. Write count(*), or list the columns.');
  const call = resolveCall(term, scope, RESOLVER);
  noteStars(term.args, scope);
  if (call.kind === 'Aggregate' && !isDeterministic(call))
    throw new SqlError(
      'AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION',
      `The arguments of \`${term.name}\` must be deterministic. Compute them in a subquery.`,
    );
  if (definition?.kind === 'macro' && definition.generates)
    throw new SqlError(
      'UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS',
      `\`${term.name}\` gives rows, so it must stand alone in a select list, or in FROM.`,
    );
  if (call.kind === 'Aggregate' && contains(call, 'Window'))
    throw new SqlError(
      '_LEGACY_ERROR_TEMP_1031',
      'A window function cannot be inside an aggregate function. Compute it in a subquery.',
    );
  return liftOuterAggregates(call, scope.context.outer);
}

/** For a term that holds several copies of its `operand`. */
function resolveWithOperand(term: Term, operand: Term, scope: Scope): Expr {
  const expr = resolveTerm(operand, scope);
  return evaluatingOnce(resolveByKind(term, { ...scope, operand: { term: operand, expr } }), [expr]);
}

function resolveNode(term: Term, scope: Scope): Expr {
  if (term === scope.operand?.term) return scope.operand.expr;
  const operand = term.kind === 'Function' || term.kind === 'Case' ? term.operand : undefined;
  return operand ? resolveWithOperand(term, operand, scope) : resolveByKind(term, scope);
}

function resolveByKind(term: Term, scope: Scope): Expr {
  const resolve = (child: Term) => resolveTerm(child, scope);
  const zone = zoneOf(scope.context);
  const apply = (name: string, args: readonly Expr[]) => builderFor(zone, term.span).apply(name, args);
  switch (term.kind) {
    case 'Literal':
      return literal(term.value, term.type);
    case 'TypedLiteral': {
      const clocks = timeZone(term.type.kind === 'timestamp' ? zone() : 'UTC');
      const value = notingToday(scope.context, (expiry) =>
        converterOf(STRING, term.type, clocks.notingIn(expiry), true)(term.text),
      );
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
    case 'Name':
      return resolveName(term, scope, resolveTerm);
    case 'Function':
      return resolveFunction(term, scope);
    case 'Window':
      return resolveWindow(term, scope, RESOLVER);
    case 'MultiAlias':
      throw new SqlError('MULTI_ALIAS_WITHOUT_GENERATOR', 'Only a generator can be given a list of names.');
    case 'Cast': {
      const value = resolve(term.term);
      // Only the builder's cast understands words for dates, such as 'today'.
      return value.type.kind === 'string' && isDatetime(term.type)
        ? builderFor(zone, term.span, callSiteOf(term, scope.context))[term.orNull ? 'tryCast' : 'cast'](
            value,
            term.type,
          )
        : castCall(value, term.type, term.orNull, zone, term.span);
    }
    case 'Case':
      return apply('case', [
        ...term.branches.flat().map(resolve),
        term.otherwise ? resolve(term.otherwise) : literal(null, VOID),
      ]);
    case 'Struct': {
      noteStars(term.fields, scope);
      const fields = term.fields.flatMap((child) =>
        child.kind === 'Star' ? starItemsIn(child, scope) : [{ name: fieldNameOf(child), expr: resolve(child) }],
      );
      return apply(
        'named_struct',
        fields.flatMap(({ name, expr }, i) => [literal(name ?? `col${i + 1}`, STRING), expr]),
      );
    }
    case 'Field':
      return notedAccess(term, term.name, fieldOf(resolve(term.term), term.name), scope);
    case 'Subscript': {
      const item = resolveSubscript(resolve(term.term), resolve(term.index), scope, term.span);
      return notedAccess(term, fieldNameOf(term), item, scope);
    }
    case 'Alias':
      return resolve(term.term);
    case 'Subquery':
      return resolveSubquery(term, scope, RESOLVER);
    case 'Star':
      throw new SqlError('INVALID_USAGE_OF_STAR_OR_REGEX', '* cannot be used here.');
    case 'Lambda':
      throw new SqlError(
        'INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION',
        'A lambda can only be an argument of a higher-order function.',
      );
  }
}

const CHAINED_OPERATORS = new Set(['+', '-', '*', '/', 'concat']);

const isChained = (term: Term): term is FunctionTerm =>
  term.kind === 'Function' && term.args.length === 2 && CHAINED_OPERATORS.has(term.name);

/** `a + b + c + ...` nests to the left. It is resolved from the inside out, so that its length costs no stack. */
export function resolveTerm(term: Term, scope: Scope): Expr {
  if (scope.resolvedLink?.term === term) return scope.resolvedLink.expr;
  const links = [term];
  for (let link = term; isChained(link) && isChained(link.args[0]); link = link.args[0]) links.push(link.args[0]);
  let resolvedLink: Scope['resolvedLink'];
  for (const link of links.reverse()) {
    const linkScope = resolvedLink ? { ...scope, resolvedLink } : scope;
    resolvedLink = { term: link, expr: atSpan(link.span, () => resolveNode(link, linkScope)) };
  }
  return resolvedLink!.expr;
}

export function resolveCondition(term: Term, scope: Scope, clause: ConditionClause): Expr {
  const value = resolveTerm(term, scope);
  const condition = clause === 'HAVING' ? builderFor(zoneOf(scope.context), term.span).cast(value, BOOLEAN) : value;
  return checkedCondition(condition, clause, term.span);
}

export const RESOLVER: Resolver = { resolveTerm, resolveCondition };

/** An expression that reads no column; undefined if it is not foldable. */
export function resolveConstant(term: Term, context: Context): Expr | undefined {
  const expr = resolveTerm(term, { context, columns: [] });
  return isFoldable(expr) ? expr : undefined;
}
