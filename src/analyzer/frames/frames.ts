// A DataFrame's chain of steps. The longest chain is walked in a loop, so its length costs no call frames.

import { randomBytes } from 'node:crypto';
import { SqlError } from '../../core/errors.js';
import { type FrameQuery, isFrameStep } from '../../logical/frame-syntax.js';
import { outputOf, type Plan } from '../../logical/plan.js';
import type { Query } from '../../logical/syntax.js';
import { type AnalyzedFrame, type Context, type Relation, visibleColumns } from '../context.js';
import { castColumns } from '../output.js';
import { isUnresolvedColumn, withColumnsBehind } from './references.js';
import { analyzeFrameStep, withKnown } from './steps.js';

const seeds = new WeakMap<FrameQuery, WeakMap<object, bigint>>();

/** As in Spark, `rand()` gives a DataFrame the same values in each action. */
function seedFor(frame: FrameQuery, call: object): bigint {
  const own = seeds.get(frame) ?? new WeakMap<object, bigint>();
  if (!own.has(call)) seeds.set(frame, own.set(call, randomBytes(8).readBigInt64LE()));
  return own.get(call)!;
}

/** `agg(...).orderBy(sum('v'))` and the like need the rows behind the groups, so the two steps become one block. */
function withAggregation(step: Query, input: AnalyzedFrame, context: Context): Relation | undefined {
  const { frame, inputs } = input.inputs[0]?.frame === input.frame ? input.inputs[0] : input;
  const { step: select } = frame;
  if (select.kind !== 'Select' || !select.groupBy || inputs.length === 0) return undefined;
  const inner = withKnown(context, frame.inputs, [inputs[0].relation]);
  if (step.kind === 'Sort') return context.analyzeQuery({ ...step, from: select }, inner);
  return step.kind === 'Filter' ? context.analyzeQuery({ ...select, having: step.condition }, inner) : undefined;
}

function relationOf(frame: FrameQuery, inputs: readonly AnalyzedFrame[], outer: Context): Relation {
  const { step } = frame;
  const context: Context = {
    ...outer,
    frameInputs: inputs,
    parameters: frame.source?.parameters ?? outer.parameters,
    seedFor: (call) => seedFor(frame, call),
  };
  const relations = inputs.map(({ relation }) => relation);
  if (isFrameStep(step)) return analyzeFrameStep(step, relations, context);
  const over = (known: readonly Relation[]) => context.analyzeQuery(step, withKnown(context, frame.inputs, known));
  try {
    return over(relations);
  } catch (error) {
    const merged = inputs.length === 1 && error instanceof SqlError && withAggregation(step, inputs[0], context);
    if (merged) return merged;
    if ((step.kind !== 'Filter' && step.kind !== 'Sort') || inputs.length === 0 || !isUnresolvedColumn(error))
      throw error;
    return { plan: over([withColumnsBehind(inputs[0])]).plan, columns: relations[0].columns };
  }
}

/** The mark by which the frame's cache entry finds it. */
function asView(frame: FrameQuery, relation: Relation, context: Context): Relation {
  const input = castColumns(relation, undefined, context);
  const plan: Plan = { kind: 'View', inputs: [input], name: 'DataFrame', origin: frame };
  const output = outputOf(plan);
  return { plan, columns: visibleColumns(relation).map((entry, i) => ({ ...entry, column: output[i] })) };
}

const successors = (before: Relation, after: Relation) => {
  const columns = visibleColumns(after);
  return new Map(visibleColumns(before).map(({ column }, i) => [column.id, columns[i].column.id]));
};

/** An error names the call that made the step, which may be far from the action. */
function atSite(error: unknown, { site, source }: FrameQuery): unknown {
  if (!(error instanceof SqlError)) return error;
  if (source) error.locate(source.sql);
  error.span = undefined;
  error.stack = `${error.name}: ${error.message}${site.stack?.replace(/^.*/, '')}`;
  return error;
}

export function analyzeStep(frame: FrameQuery, inputs: readonly AnalyzedFrame[], context: Context): AnalyzedFrame {
  try {
    const relation = relationOf(frame, inputs, context);
    const isUnion = inputs.length > 1 && frame.step.kind !== 'Join';
    const renewsColumns = isUnion || frame.step.kind === 'Deduplicate';
    const analyzed = {
      frame,
      inputs,
      relation,
      renewed: renewsColumns ? successors(inputs[0].relation, relation) : undefined,
    };
    if (!context.frames?.isCached(frame)) return analyzed;
    const view = asView(frame, relation, context);
    return { frame, inputs: [analyzed], relation: view, renewed: successors(relation, view) };
  } catch (error) {
    throw atSite(error, frame);
  }
}

export function analyzeFrame(root: FrameQuery, context: Context): AnalyzedFrame {
  const deepestInput = ({ inputs, depth }: FrameQuery) => inputs.findIndex((input) => input.depth === depth - 1);
  const chain = [root];
  for (const frame of chain) if (frame.depth > 0) chain.push(frame.inputs[deepestInput(frame)]);
  let below: AnalyzedFrame | undefined;
  for (const frame of chain.reverse()) {
    const inputs = frame.inputs.map((input, i) => (i === deepestInput(frame) ? below! : analyzeFrame(input, context)));
    below = analyzeStep(frame, inputs, context);
  }
  return below!;
}
