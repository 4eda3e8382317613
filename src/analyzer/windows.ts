// Resolves a call with OVER.

import { SqlError } from '../core/errors.js';
import { findNamed } from '../core/names.js';
import { replaceNodes } from '../core/tree.js';
import { INT, isOrderable, typeSql } from '../core/types.js';
import type { Builder, FixedFrame, WindowFunction } from '../functions/definition.js';
import { isResultNullable, matchOverload, resultType } from '../functions/overloads.js';
import { findFunction } from '../functions/registry.js';
import { aggregatesIn, decomposed, rollsUpInAnyOrder } from '../logical/aggregates.js';
import { builderFor } from '../logical/build.js';
import { textOf, windowText } from '../logical/column-names.js';
import { describe } from '../logical/evaluate.js';
import {
  type AggregateCall,
  contains,
  definitionsOf,
  type Expr,
  type Named,
  named,
  type SortKey,
  substitute,
  type WindowCall,
} from '../logical/expression.js';
import { isDeterministic } from '../logical/properties.js';
import type { FrameBound, FunctionTerm, SortItem, Term, WindowSpecification, WindowTerm } from '../logical/syntax.js';
import { directionOf } from '../logical/windows.js';
import { resolveCall } from './calls.js';
import { type Resolver, type Scope, zoneOf } from './context.js';
import { defaultFrame, frameAsNamed, resolveFrame, type WrittenFrame } from './window-frames.js';

type Head = Pick<WindowCall, 'name' | 'overload' | 'zone' | 'type' | 'nullable' | 'inputs'>;

/** These sort their whole partition themselves. */
const WHOLE_PARTITION_AGGREGATES = new Set(['percentile_cont', 'percentile_disc', 'median']);

function orderable(expr: Expr, { span }: Term): Expr {
  if (isOrderable(expr.type)) return expr;
  throw new SqlError(
    'DATATYPE_MISMATCH.INVALID_ORDERING_TYPE',
    `Values of type ${typeSql(expr.type)} cannot be sorted.`,
    span,
  );
}

export const sortKeyOf = (expr: Expr, { term, ascending, nullsFirst = ascending }: SortItem): SortKey => ({
  expr: orderable(expr, term),
  ascending,
  nullsFirst,
});

function specificationOf({ window }: WindowTerm, { windows = [] }: Scope): WindowSpecification {
  let found = window;
  for (let hops = 0; typeof found === 'string'; hops++) {
    const name: string = found;
    const definition = hops < windows.length ? findNamed(windows, name) : undefined;
    if (!definition) throw new SqlError('MISSING_WINDOW_SPECIFICATION', `No WINDOW clause defines \`${name}\`.`);
    found = definition.window;
  }
  return found;
}

function resolveWindowFunction(
  call: FunctionTerm,
  definition: WindowFunction,
  args: readonly Expr[],
  { cast }: Builder<Expr>,
): Head {
  if (call.distinct || call.filter || call.withinGroup || (call.ignoreNulls && !definition.mayIgnoreNulls))
    throw new SqlError(
      'INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX',
      `\`${call.name}\` does not take this clause.`,
    );
  const { overload, types } = matchOverload(definition.name, definition.overloads, args.map(describe));
  const inputs = args.map((arg, i) => cast(arg, types[i]));
  const signature = definition.overloads[overload];
  const described = inputs.map(describe);
  return {
    name: definition.name,
    overload,
    inputs,
    type: resultType(signature, described),
    nullable: isResultNullable(signature, described),
  };
}

/** The call with its aggregates in place. `hidden` gets the aggregates of the query's groups, which are not the window's. */
function resolveAggregate(call: FunctionTerm, scope: Scope, resolver: Resolver, hidden: Named[]): Expr {
  const resolveTerm = (term: Term, { variables }: Scope) =>
    replaceNodes(resolver.resolveTerm(term, { ...scope, variables }), (node) =>
      node.kind === 'Aggregate' ? hidden[hidden.push(named(node, node.name)) - 1].column : undefined,
    );
  const expr = resolveCall(call, scope, { ...resolver, resolveTerm });
  if (!contains(expr, 'Aggregate'))
    throw new SqlError(
      'UNSUPPORTED_EXPR_FOR_WINDOW',
      `\`${call.name}\` is neither a window function nor an aggregate.`,
    );
  if (call.distinct)
    throw new SqlError('DISTINCT_WINDOW_FUNCTION_UNSUPPORTED', 'An aggregate with OVER cannot take DISTINCT.');
  if (call.filter)
    throw new SqlError(
      '_LEGACY_ERROR_TEMP_1030',
      'An aggregate with OVER cannot take FILTER. Use CASE in its argument.',
    );
  return replaceNodes(expr, (node) => (node.kind === 'Aggregate' ? slidingParts(node) : undefined));
}

/** Its parts, such as the sum and the count of a mean, can slide where the whole cannot, unless they hold its values. */
function slidingParts(call: AggregateCall): Expr {
  const whole = isDeterministic(call) ? decomposed(call) : undefined;
  const slides = (part: AggregateCall) => rollsUpInAnyOrder(part) && part.type.kind !== 'array';
  return whole && aggregatesIn(whole).every(slides) ? whole : call;
}

function fixedFrame([start, end, unit = 'rows']: FixedFrame): WrittenFrame {
  const at = (value: number): FrameBound => ({ side: 'FOLLOWING', offset: { kind: 'Literal', value, type: INT } });
  return Number.isFinite(start)
    ? { unit: 'rows', start: at(start), end: at(end) }
    : { unit, start: { side: 'PRECEDING' }, end: 'CURRENT ROW' };
}

export function resolveWindow(term: WindowTerm, scope: Scope, resolver: Resolver): Expr {
  const { call } = term;
  const specification = specificationOf(term, scope);
  const build = builderFor(zoneOf(scope.context), term.span);
  const resolve = (child: Term) => resolver.resolveTerm(child, scope);
  const definition = findFunction(call.name);
  const hidden: Named[] = [];
  const head =
    definition?.kind === 'window' ? resolveWindowFunction(call, definition, call.args.map(resolve), build) : undefined;
  const aggregate = head ? undefined : resolveAggregate(call, scope, resolver, hidden);
  const partitionBy = specification.partitionBy.map(resolve);
  const orderBy = specification.orderBy.map((item) => sortKeyOf(resolve(item.term), item));
  const unsortable = partitionBy.find(({ type }) => !isOrderable(type));
  if (unsortable)
    throw new SqlError(
      'EXPRESSION_TYPE_IS_NOT_ORDERABLE',
      `A window cannot be partitioned by ${typeSql(unsortable.type)}.`,
    );
  if (head && orderBy.length === 0)
    throw new SqlError('_LEGACY_ERROR_TEMP_1037', `\`${call.name}\` needs a window with ORDER BY.`);

  const required = definition?.kind === 'window' ? definition.frame?.(head!.inputs.map(describe)) : undefined;
  const written = specification.frame ?? (required ? fixedFrame(required) : defaultFrame(orderBy.length > 0));
  const { frame, bounds } = resolveFrame(written, orderBy, resolve, build);
  const [start, end, unit = 'rows'] = required ?? [];
  if (required && (frame.unit !== unit || frame.start !== start || frame.end !== end))
    throw new SqlError('_LEGACY_ERROR_TEMP_1036', `\`${call.name}\` has a frame of its own.`);
  const isWhole =
    orderBy.length === 0 && frame.start === Number.NEGATIVE_INFINITY && frame.end === Number.POSITIVE_INFINITY;
  if (!isWhole && (WHOLE_PARTITION_AGGREGATES.has(call.name) || (call.withinGroup && call.name !== 'mode')))
    throw new SqlError(
      'INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC',
      `The window of \`${call.name}\` takes neither ORDER BY nor a frame.`,
    );
  const text = (child: Term) => textOf(child, scope.texts);
  const nulls = head?.name === 'nth_value' && call.ignoreNulls ? ' ignore nulls' : '';
  scope.texts?.set(
    term,
    `${text(call)}${nulls} OVER ${windowText({ ...specification, frame: frameAsNamed(written, orderBy, resolve) }, text)}`,
  );

  const keys = orderBy.map(({ expr }) => (bounds.length > 0 ? build.cast(expr, bounds[0].type) : expr));
  const over = ({ name, overload, zone, type, nullable, inputs }: Head): Expr => ({
    kind: 'Window',
    name,
    overload,
    zone,
    type,
    nullable,
    inputs: [...inputs, ...partitionBy, ...keys, ...bounds],
    ignoreNulls: head !== undefined && call.ignoreNulls === true,
    argumentCount: inputs.length,
    partitionCount: partitionBy.length,
    order: orderBy.map(directionOf),
    frame,
  });
  const windowed = (node: Expr) => (node.kind === 'Aggregate' ? over(node) : undefined);
  return head ? over(head) : substitute(replaceNodes(aggregate!, windowed), definitionsOf(hidden));
}
