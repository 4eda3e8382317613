// A user's JavaScript function may be a closure, so the tasks that call one run on the thread that registered it.

import { someNode } from '../../core/tree.js';
import { isJavaScriptCall } from '../../logical/evaluate.js';
import type { Expr } from '../../logical/expression.js';
import { expressionsOfNode } from '../../physical/expressions.js';
import type { Partitioning } from '../exchange/partitioning.js';
import type { Task } from './task.js';

function expressionsOfPartitioning(partitioning: Partitioning): readonly Expr[] {
  if (partitioning.kind === 'hash') return partitioning.keys;
  return ((partitioning.kind === 'range' ? partitioning.keys : partitioning.sampled) ?? []).map(({ expr }) => expr);
}

function expressionsOfTask({ steps, sink }: Task): Expr[] {
  const exprs = steps.flatMap((step) => ('output' in step ? expressionsOfNode(step) : []));
  if (sink.kind === 'joinTable') return [...exprs, ...expressionsOfNode(sink.join)];
  return sink.kind === 'buckets' ? [...exprs, ...expressionsOfPartitioning(sink.partitioning)] : exprs;
}

export const callsJavaScript = (task: Task) => expressionsOfTask(task).some((expr) => someNode(expr, isJavaScriptCall));
