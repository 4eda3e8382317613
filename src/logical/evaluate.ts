// The exact tier: an expression as closures over single values. It also evaluates constants.
import { SqlError } from '../core/errors.js';
import { timeZone } from '../core/time-zone.js';
import { someNode } from '../core/tree.js';
import type { DataType } from '../core/types.js';
import type { Value } from '../core/values.js';
import type { Argument, BoundCall, Evaluator, RowContext } from '../functions/definition.js';
import { scalarFunction } from '../functions/registry.js';
import type { AggregateCall, Call, Column, Expr } from './expression.js';

export interface Environment extends RowContext {
  column(column: Column): Evaluator;
}

type Cells = ReadonlyMap<number, { value: Value }>;

export const isJavaScriptCall = (expr: Expr) =>
  expr.kind === 'Call' && scalarFunction(expr.name).javascriptIdentity !== undefined;

/** Reads no row, and gives the same value each time. */
export const isFoldable = (expr: Expr) =>
  !someNode(
    expr,
    (node) =>
      node.kind !== 'Literal' &&
      (node.kind !== 'Call' || scalarFunction(node.name).nondeterministic !== undefined || isJavaScriptCall(node)),
  );

const NO_ROW: Environment = {
  partition: 0,
  column() {
    throw new Error('A constant has no columns');
  },
};

export const evaluateConstant = (expr: Expr): Value =>
  expr.kind === 'Literal' ? expr.value : evaluatorOf(expr, NO_ROW)(0);

/** Undefined when evaluating fails: that error belongs to the rows that reach the expression, if any do. */
export function constantValue(expr: Expr): Value | undefined {
  if (expr.kind === 'Literal') return expr.value;
  if (!isFoldable(expr)) return undefined;
  try {
    return evaluateConstant(expr);
  } catch (error) {
    if (error instanceof SqlError) return undefined;
    throw error;
  }
}

/** A class, since an object literal with a getter is slow to make. */
class Described implements Argument {
  readonly type: DataType;
  readonly nullable: boolean;
  readonly isLiteral: boolean;

  constructor(private readonly expr: Expr) {
    this.type = expr.type;
    this.nullable = expr.nullable;
    this.isLiteral = expr.kind === 'Literal';
  }

  get constant() {
    return constantValue(this.expr);
  }
}

export const describe = (expr: Expr): Argument => new Described(expr);

export const boundCall = (call: Call | AggregateCall, args = call.inputs): BoundCall => ({
  args: args.map(describe),
  type: call.type,
  zone: timeZone(call.zone ?? 'UTC'),
});
export const overloadOf = (call: Call) => scalarFunction(call.name).overloads[call.overload];

/** The common counts of arguments need no array for each row. */
function propagatingNulls(apply: (...values: Value[]) => Value, args: readonly Evaluator[]): Evaluator {
  const [first, second, third] = args;
  if (args.length === 1) {
    return (row) => {
      const value = first(row);
      return value === null ? null : apply(value);
    };
  }
  if (args.length === 2) {
    return (row) => {
      const left = first(row);
      const right = left === null ? null : second(row);
      return right === null ? null : apply(left, right);
    };
  }
  if (args.length === 3) {
    return (row) => {
      const a = first(row);
      const b = a === null ? null : second(row);
      const c = b === null ? null : third(row);
      return c === null ? null : apply(a, b, c);
    };
  }
  return (row) => {
    const values: Value[] = [];
    for (const arg of args) {
      const value = arg(row);
      if (value === null) return null;
      values.push(value);
    }
    return apply(...values);
  };
}

function callEvaluator(call: Call, args: readonly Evaluator[], context: RowContext): Evaluator {
  const overload = overloadOf(call);
  if (overload.bindLazy) return overload.bindLazy(boundCall(call), args, context);
  const apply = (overload.scalar ?? overload.bind!(boundCall(call))) as (...values: Value[]) => Value;
  return overload.seesNulls ? (row) => apply(...args.map((arg) => arg(row))) : propagatingNulls(apply, args);
}

function placingErrors(evaluate: Evaluator, { span }: Call): Evaluator {
  return (row) => {
    try {
      return evaluate(row);
    } catch (error) {
      if (error instanceof SqlError) error.span ??= span;
      throw error;
    }
  };
}

export function evaluatorOf(expr: Expr, environment: Environment, cells: Cells = new Map()): Evaluator {
  switch (expr.kind) {
    case 'Literal':
      return () => expr.value;
    case 'Column':
      return environment.column(expr);
    case 'Call': {
      const evaluate = callEvaluator(
        expr,
        expr.inputs.map((input) => evaluatorOf(input, environment, cells)),
        environment,
      );
      return expr.span && overloadOf(expr).neverFails !== true ? placingErrors(evaluate, expr) : evaluate;
    }
    case 'Variable': {
      const cell = cells.get(expr.slot)!;
      return () => cell.value;
    }
    case 'Lambda': {
      const own = expr.slots.map((slot): [number, { value: Value }] => [slot, { value: null }]);
      const body = evaluatorOf(expr.inputs[0], environment, new Map([...cells, ...own]));
      const lambdaAt =
        (row: number) =>
        (...values: Value[]) => {
          for (let i = 0; i < own.length; i++) own[i][1].value = values[i];
          return body(row);
        };
      return lambdaAt as unknown as Evaluator;
    }
    case 'Aggregate':
    case 'Window':
    case 'Subquery':
    case 'Outer':
      throw new Error(`${expr.kind} must be planned before it is evaluated`);
  }
}
