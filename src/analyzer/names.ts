// The order in which a name is looked up.

import { findNamed, sameName } from '../core/names.js';
import { timeZone } from '../core/time-zone.js';
import { valueSql } from '../core/value-text.js';
import { LAMBDA_VARIABLE } from '../functions/definition.js';
import type { Expr } from '../logical/expression.js';
import { callTerm, type QualifiedName, type Term } from '../logical/syntax.js';
import { type Context, constantIn, type Resolver, type Scope, zoneOf } from './context.js';
import { asArgument } from './correlation.js';
import { lookUpFrameColumn, missingFrameColumn } from './frames/references.js';
import { fieldOf, findColumn, unresolvedColumn } from './scope.js';

/** Functions that may be called without parentheses, unless a column has their name. */
const BARE_FUNCTIONS = new Map([
  ...['current_date', 'current_timestamp', 'current_time', 'current_user'].map((name) => [name, name] as const),
  ['user', 'current_user'],
  ['session_user', 'current_user'],
  ['grouping__id', 'grouping_id'],
]);

export const bareFunctionNamed = (parts: QualifiedName) =>
  parts.length === 1 ? BARE_FUNCTIONS.get(parts[0].toLowerCase()) : undefined;

/** With a `frameId`, it is the column of that DataFrame. */
export function findLocal(parts: QualifiedName, scope: Scope, frameId?: number): Expr | undefined {
  if (frameId !== undefined) return lookUpFrameColumn(frameId, parts, scope);
  const variable = scope.variables?.findLast(({ name }) => sameName(name, parts[0]));
  if (variable) return parts.slice(1).reduce(fieldOf, variable.expr);
  return scope.find ? scope.find(parts) : findColumn(scope.columns, parts);
}

const VARIABLE_QUALIFIERS = [['system', 'session'], ['session'], []];

function findRoutineArgument(parts: QualifiedName, { routineArguments }: Context): Expr | undefined {
  if (!routineArguments) return undefined;
  const [name, ...fields] =
    parts.length > 1 && sameName(parts[0], routineArguments.routineName) ? parts.slice(1) : parts;
  const argument = findNamed(routineArguments.values, name);
  return argument && fields.reduce(fieldOf, argument.value);
}

/** A session variable, or a field of one. In a table function its constant arguments take their place. */
export function findVariable(parts: QualifiedName, context: Context): Expr | undefined {
  const { sessionVariables, routineArguments } = context;
  if (routineArguments) return findRoutineArgument(parts, context);
  for (const qualifier of VARIABLE_QUALIFIERS) {
    const variable = sessionVariables?.get(parts[qualifier.length]?.toLowerCase());
    if (variable && qualifier.every((name, i) => sameName(name, parts[i])))
      return parts.slice(qualifier.length + 1).reduce<Expr>(fieldOf, variable.value);
  }
  return undefined;
}

/** Splits a resolved name into its column, and the text of the fields that follow. */
function withoutFields(expr: Expr, parts: QualifiedName): [base: Expr, name: string, fields: string] {
  let base = expr;
  let fields = '';
  let length = parts.length;
  for (; length > 1 && base.kind === 'Call' && /^\$(fields?|item)$/.test(base.name); base = base.inputs[0]) {
    length--;
    fields = (base.name === '$item' ? `[${parts[length]}]` : `.${parts[length]}`) + fields;
  }
  return [base, parts[length - 1], fields];
}

export function resolveName(
  term: Extract<Term, { kind: 'Name' }>,
  scope: Scope,
  resolveTerm: Resolver['resolveTerm'],
): Expr {
  const { parts } = term;
  const { outer } = scope.context;
  const local = findLocal(parts, scope, term.frameId);
  if (!local && term.frameId !== undefined) {
    const argument = outer?.resolve(parts, term.frameId);
    if (argument) return asArgument(outer!, argument);
    throw missingFrameColumn(term.frameId, parts, scope);
  }
  if (local) {
    const [base, name, fields] = withoutFields(local, parts);
    scope.texts?.set(term, (base.kind === 'Variable' ? LAMBDA_VARIABLE : name) + fields);
    return local;
  }
  const bare = bareFunctionNamed(parts);
  if (bare) {
    scope.texts?.set(term, `${bare}()`);
    return resolveTerm(callTerm(bare, [], term.span), scope);
  }
  const alias = scope.fallback?.(parts);
  if (alias) {
    if (!scope.isGenerated?.(alias)) scope.texts?.set(term, `lateralAliasReference(${parts.join('.')})`);
    return alias;
  }
  const argument = outer?.resolve(parts);
  const variable = argument ? undefined : findVariable(parts, scope.context);
  if (variable && scope.context.routineArguments) {
    scope.texts?.set(term, parts.join('.'));
    return variable;
  }
  if (variable) {
    const [base, name, fields] = withoutFields(variable, parts);
    const value = valueSql(constantIn(scope.context, base), base.type, timeZone(zoneOf(scope.context)()));
    scope.texts?.set(term, `variablereference(system.session.${name}=${value})${fields}`);
    return variable;
  }
  if (!outer || !argument) throw unresolvedColumn(parts, scope.columns);
  const [base, name, fields] = withoutFields(argument, parts);
  const qualifier = outer.columns.find(({ column }) => column === base)?.qualifier ?? [];
  scope.texts?.set(term, `outer(${[...qualifier, name].join('.')})${fields}`);
  return asArgument(outer, argument);
}

export const isBareFunction = (term: Term, texts: ReadonlyMap<Term, string>) =>
  term.kind === 'Name' &&
  term.parts[0].toLowerCase() !== 'grouping__id' &&
  term.parts.length === 1 &&
  texts.get(term) === `${BARE_FUNCTIONS.get(term.parts[0].toLowerCase())}()`;
