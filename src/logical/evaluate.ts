// The exact tier: an expression as closures over single values. It also evaluates constants.
import { SqlError } from '../core/errors.js';
import type { Expiry } from '../core/expiry.js';
import { hasExpiry, newExpiry } from '../core/expiry.js';
import { BYTES_PER_ELEMENT, guardHeap, sizeOfValue } from '../core/heap-guard.js';
import { timeZone } from '../core/time-zone.js';
import { someNode } from '../core/tree.js';
import type { DataType } from '../core/types.js';
import type { Value } from '../core/values.js';
import type { Argument, BoundCall, Evaluator, RowContext, ScalarOverload } from '../functions/definition.js';
import { scalarFunction } from '../functions/registry.js';
import type { AggregateCall, Call, Column, Expr } from './expression.js';

export interface Environment extends RowContext {
  column(column: Column): Evaluator;
  /** Hears about how many bytes a large value will take before it is made, and throws to prevent it. */
  reserve(byteCount: number): void;
  /** When the results run out, for whoever keeps them. */
  readonly expiry?: Expiry;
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
  reserve: guardHeap,
};

/** A larger value would be copied with the plan to every task. */
const MAX_CONSTANT_BYTES = 8 << 20;
/** Making more while planning would stall the calling thread. */
const MAX_PLANNING_BYTES = 1 << 20;

/** Fails with LIMIT_EXCEEDED.VALUE for what is better left to a worker. */
export function evaluateSmallConstant(expr: Expr, expiry: Expiry): Value {
  if (expr.kind === 'Literal') return expr.value;
  const tooLarge = () => new SqlError('LIMIT_EXCEEDED.VALUE', 'The constant is too large.');
  let madeBytes = 0;
  function reserve(byteCount: number): void {
    madeBytes += byteCount;
    if (madeBytes > MAX_PLANNING_BYTES) throw tooLarge();
  }
  const value = evaluatorOf(expr, { ...NO_ROW, reserve, expiry })(0);
  if (sizeOfValue(value, MAX_CONSTANT_BYTES) > MAX_CONSTANT_BYTES) throw tooLarge();
  return value;
}

export const evaluateConstant = (expr: Expr, expiry?: Expiry): Value =>
  expr.kind === 'Literal' ? expr.value : evaluatorOf(expr, { ...NO_ROW, expiry })(0);

/**
 * Undefined for a value that no plan should hold: a very large one, or one that is right only today. Also undefined when
 * evaluating fails, since that error belongs to the rows that reach the expression, if any do.
 */
export function constantValue(expr: Expr): Value | undefined {
  if (expr.kind === 'Literal') return expr.value;
  if (!isFoldable(expr)) return undefined;
  try {
    const expiry = newExpiry();
    const value = evaluateSmallConstant(expr, expiry);
    return hasExpiry(expiry) ? undefined : value;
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

export const boundCall = (call: Call | AggregateCall, args = call.inputs, expiry?: Expiry): BoundCall => ({
  args: args.map(describe),
  type: call.type,
  zone: timeZone(call.zone ?? 'UTC').notingIn(expiry),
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

const LONG_TEXT = 1 << 18;

type Apply = (...values: Value[]) => Value;

/** Tells the environment of large results: before they are made if the function can say, and otherwise after. */
function reserving(apply: Apply, { resultBytes }: ScalarOverload, call: BoundCall, { reserve }: Environment): Apply {
  if (resultBytes)
    return (...values) => {
      reserve(Math.max(resultBytes(call, ...(values as never[])), 0));
      return apply(...values);
    };
  if (call.type.kind !== 'array' && call.type.kind !== 'map') return apply;
  return (...values) => {
    const result = apply(...values) as Value[] | null;
    guardHeap((result?.length ?? 0) * BYTES_PER_ELEMENT);
    return result;
  };
}

/** Many functions make an object of each character or match, so a long string needs room for that. */
const guardingLongText =
  (evaluate: Evaluator): Evaluator =>
  (row) => {
    const text = evaluate(row) as string | null;
    if (text !== null && text.length > LONG_TEXT) guardHeap(text.length * BYTES_PER_ELEMENT);
    return text;
  };

function callEvaluator(call: Call, args: readonly Evaluator[], environment: Environment): Evaluator {
  const overload = overloadOf(call);
  const bound = boundCall(call, call.inputs, environment.expiry);
  let evaluate = overload.bindLazy?.(bound, args, environment);
  if (!evaluate) {
    const apply = reserving((overload.scalar ?? overload.bind!(bound)) as Apply, overload, bound, environment);
    const guarded = args.map((arg, i) => (call.inputs[i].type.kind === 'string' ? guardingLongText(arg) : arg));
    evaluate = overload.seesNulls
      ? (row) => apply(...guarded.map((arg) => arg(row)))
      : propagatingNulls(apply, guarded);
  }
  return call.span && overload.neverFails !== true ? placingErrors(evaluate, call) : evaluate;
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
    case 'Call':
      return callEvaluator(
        expr,
        expr.inputs.map((input) => evaluatorOf(input, environment, cells)),
        environment,
      );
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
          const result = body(row);
          environment.reserve(typeof result === 'string' ? result.length + BYTES_PER_ELEMENT : BYTES_PER_ELEMENT * 2);
          return result;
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
