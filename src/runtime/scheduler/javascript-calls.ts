// A user's JavaScript function may be a closure, so the tasks that call one run on the thread that registered it.

import { someNode } from '../../core/tree.js';
import { hasAddedFunctions } from '../../functions/registry.js';
import { isJavaScriptCall } from '../../logical/evaluate.js';
import type { Expr } from '../../logical/expression.js';
import { expressionsOfNode } from '../../physical/expressions.js';
import { keyExpressionsOf } from '../exchange/partitioning.js';
import type { Task } from './task.js';

function expressionsOfTask({ steps, sink }: Task): Expr[] {
  const exprs = steps.flatMap((step) => ('output' in step ? expressionsOfNode(step) : []));
  if (sink.kind === 'joinTable') return [...exprs, ...expressionsOfNode(sink.join)];
  return sink.kind === 'buckets' ? [...exprs, ...keyExpressionsOf(sink.partitioning)] : exprs;
}

export const callsJavaScript = (task: Task) =>
  hasAddedFunctions() && expressionsOfTask(task).some((expr) => someNode(expr, isJavaScriptCall));
