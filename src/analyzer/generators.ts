// Calls that give rows: in a select list, in FROM and in LATERAL VIEW.
import { atSpan, SqlError } from '../core/errors.js';
import { type Field, field, INT, type StructType } from '../core/types.js';
import type { RowShape } from '../functions/definition.js';
import { findFunction } from '../functions/registry.js';
import { contains, type Expr, newColumn } from '../logical/expression.js';
import type { Generate, Plan } from '../logical/plan.js';
import type { FunctionTerm, LateralViewQuery, TableFunctionQuery, Term } from '../logical/syntax.js';
import { resolveCall } from './calls.js';
import { type Context, type Relation, type Scope, scopeOf } from './context.js';
import { RESOLVER } from './expressions.js';

export type Generator = Pick<Generate, 'source' | 'shape' | 'columns'>;

function shapeOf(name: string): RowShape | undefined {
  const definition = findFunction(name);
  return definition?.kind === 'macro' ? definition.generates : undefined;
}

export const isGeneratorName = (name: string) => shapeOf(name) !== undefined;
export const isGeneratorCall = (term: Term): term is FunctionTerm =>
  term.kind === 'Function' && isGeneratorName(term.name);

export const asCall = (query: TableFunctionQuery): FunctionTerm => ({ ...query, kind: 'Function' });

function fieldsOf({ type }: Expr, { unpacks }: RowShape): readonly Field[] {
  if (type.kind === 'map') return [field('key', type.key, false), field('value', type.value, type.valueContainsNull)];
  if (type.kind !== 'array') throw new Error('A generator must expand to an array or a map');
  if (!unpacks) return [field('col', type.element, type.containsNull)];
  return (type.element as StructType).fields.map((child) => ({
    ...child,
    nullable: child.nullable || type.containsNull,
  }));
}

export function resolveGenerator(
  call: FunctionTerm,
  scope: Scope,
  names?: readonly string[],
  forcesOuter = false,
): Generator {
  const source = atSpan(call.span, () => resolveCall(call, scope, RESOLVER));
  const declared = shapeOf(call.name);
  if (!declared)
    throw new SqlError('UNSUPPORTED_GENERATOR.NOT_GENERATOR', `\`${call.name}\` gives no rows.`, call.span);
  const shape = {
    ...declared,
    isOuter: declared.isOuter || forcesOuter,
    unpacks: declared.unpacks || source.type.kind === 'map',
  };
  const fields = [...(shape.hasPosition ? [field('pos', INT, false)] : []), ...fieldsOf(source, shape)];
  if (names && names.length !== fields.length)
    throw new SqlError(
      'UDTF_ALIAS_NUMBER_MISMATCH',
      `\`${call.name}\` gives ${fields.length} columns, but has ${names.length} names.`,
      call.span,
    );
  const columns = fields.map(({ name, type, nullable }, i) =>
    newColumn(field(names?.[i] ?? name, type, nullable || shape.isOuter)),
  );
  return { source, shape, columns };
}

/** Adds the Generate node for a generator in FROM or LATERAL VIEW. */
export function withGenerator(input: Plan, generator: Generator): Plan {
  if (contains(generator.source, 'Aggregate') || contains(generator.source, 'Window'))
    throw new SqlError(
      'UNSUPPORTED_EXPR_FOR_OPERATOR',
      'A generator in FROM cannot hold an aggregate or window function.',
    );
  return { kind: 'Generate', inputs: [input], ...generator };
}

export function analyzeLateralView(
  { from, call, name, columns: names, isOuter }: LateralViewQuery,
  context: Context,
): Relation {
  const { plan, columns } = context.analyzeQuery(from, context);
  const generator = resolveGenerator(call, { context, columns }, names, isOuter);
  return { plan: withGenerator(plan, generator), columns: [...columns, ...scopeOf(generator.columns, [name])] };
}
