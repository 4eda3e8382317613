// A DataFrame's chain of steps. The longest chain is walked in a loop, so its length costs no call frames.

import { hash } from 'node:crypto';
import { SqlError } from '../../core/errors.js';
import { type FrameQuery, isFrameStep, isSameFrame, type PivotStep } from '../../logical/frame-syntax.js';
import { outputOf, type Plan } from '../../logical/plan.js';
import type { Query } from '../../logical/syntax.js';
import { type AnalyzedFrame, type Context, type Relation, visibleColumns } from '../context.js';
import { castColumns } from '../output.js';
import { withKnown } from './known-inputs.js';
import { inputWithDroppedColumns, needsUngroupedRows, usesLostColumn } from './reach.js';
import { listingOf } from './reshaping.js';
import { analyzeFrameStep } from './steps.js';

type FilterOrSort = Extract<Query, { kind: 'Filter' | 'Sort' }>;

/** As in Spark, `rand()` gives a DataFrame the same values in each action, so its calls take their seeds in order. */
function seedsOf({ identity }: FrameQuery): Context['seedFor'] {
  const positions = new Map<object, number>();
  return (call) => {
    if (!positions.has(call)) positions.set(call, positions.size);
    return hash('sha256', `${identity} ${positions.get(call)}`, 'buffer').readBigInt64LE();
  };
}

function contextOf(frame: FrameQuery, inputs: readonly AnalyzedFrame[], outer: Context): Context {
  return {
    ...outer,
    names: (table) => outer.names(table, frame.binding),
    frameInputs: inputs,
    parameters: frame.source?.parameters ?? outer.parameters,
    seedFor: seedsOf(frame),
  };
}

/** `agg(...).orderBy(sum('v'))` and the like need the rows behind the groups, so the two steps become one block. */
function withAggregation(step: FilterOrSort, input: AnalyzedFrame, context: Context): Relation | undefined {
  const { frame, inputs } = input.isCacheMark ? input.inputs[0] : input;
  const { step: select } = frame;
  if (select.kind !== 'Select' || !select.groupBy || inputs.length === 0) return undefined;
  if (!needsUngroupedRows(step, { context, columns: input.relation.columns })) return undefined;
  const merged = step.kind === 'Sort' ? { ...step, from: select } : { ...select, having: step.condition };
  return context.analyzeQuery(merged, withKnown(context, frame.inputs, [inputs[0].relation]));
}

function relationOf(frame: FrameQuery, inputs: readonly AnalyzedFrame[], outer: Context): Relation {
  const { step } = frame;
  const context = contextOf(frame, inputs, outer);
  const relations = inputs.map(({ relation }) => relation);
  if (isFrameStep(step))
    return analyzeFrameStep(step, relations, context.pivotValues?.get(frame.identity) ?? [], context);
  const over = (known: readonly Relation[]) => context.analyzeQuery(step, withKnown(context, frame.inputs, known));
  if ((step.kind !== 'Filter' && step.kind !== 'Sort') || inputs.length === 0) return over(relations);
  const merged = withAggregation(step, inputs[0], context);
  if (merged) return merged;
  const wider = inputWithDroppedColumns(step, inputs[0], context);
  return wider ? { plan: over([wider]).plan, columns: relations[0].columns } : over(relations);
}

/** Puts a View node over the frame's plan. The frame's cache entry finds the plan by that mark. */
function asView(frame: FrameQuery, relation: Relation, context: Context): Relation {
  const input = castColumns(relation, undefined, context);
  const plan: Plan = { kind: 'View', inputs: [input], name: 'DataFrame', origin: frame.identity };
  const output = outputOf(plan);
  return { plan, columns: visibleColumns(relation).map((entry, i) => ({ ...entry, column: output[i] })) };
}

const successors = (before: Relation, after: Relation) => {
  const columns = visibleColumns(after);
  return new Map(visibleColumns(before).map(({ column }, i) => [column.id, columns[i].column.id]));
};

/** An error names the call that made the step, which may be far from the action. */
function atSite<T>({ site, source }: FrameQuery, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    if (source) error.locate(source.sql);
    error.span = undefined;
    error.stack = `${error.name}: ${error.message}${site.stack?.replace(/^.*/, '')}`;
    throw error;
  }
}

export function analyzeStep(frame: FrameQuery, inputs: readonly AnalyzedFrame[], context: Context): AnalyzedFrame {
  const relation = atSite(frame, () => relationOf(frame, inputs, context));
  const isUnion = inputs.length > 1 && frame.step.kind !== 'Join';
  const renewed = isUnion || frame.step.kind === 'Deduplicate' ? successors(inputs[0].relation, relation) : undefined;
  const analyzed = { frame, inputs, relation, renewed, lostColumns: inputs.flatMap((input) => input.lostColumns) };
  if (!context.isCached?.(frame)) return analyzed;
  const view = asView(frame, relation, context);
  return {
    frame,
    inputs: [analyzed],
    relation: view,
    renewed: successors(relation, view),
    isCacheMark: true,
    lostColumns: [...analyzed.lostColumns, ...relation.columns.filter(({ hidden }) => hidden)],
  };
}

export function analyzeFrame(root: FrameQuery, context: Context): AnalyzedFrame {
  const deepestInput = ({ inputs, depth }: FrameQuery) => inputs.findIndex((input) => input.depth === depth - 1);
  const chain = [root];
  for (const frame of chain) if (frame.depth > 0) chain.push(frame.inputs[deepestInput(frame)]);
  let below: AnalyzedFrame | undefined;
  for (const frame of chain.reverse()) {
    const inputs = frame.inputs.map((input, i) => (i === deepestInput(frame) ? below! : analyzeFrame(input, context)));
    if (atSite(frame, () => usesLostColumn(frame, inputs, context))) {
      // Caching must not make a valid query fail, so the frames below go without their marks.
      const isCached = (other: FrameQuery) => isSameFrame(other, root) && context.isCached!(root);
      return analyzeFrame(root, { ...context, isCached });
    }
    below = analyzeStep(frame, inputs, context);
  }
  return below!;
}

/** The plan that lists the values for a step that `needsListedValues`. */
export function listingPlanOf(frame: FrameQuery, outer: Context): Plan {
  const [from] = frame.inputs;
  if (frame.step.kind === 'Crosstab' || frame.step.kind === 'Transpose') {
    const input = analyzeFrame(from, outer);
    return listingOf(input.relation, frame.step, contextOf(frame, [input], outer)).plan;
  }
  const step: Query = { kind: 'Select', from, items: [(frame.step as PivotStep).column], distinct: true };
  const isCached = (other: FrameQuery) => !isSameFrame(other, frame) && outer.isCached?.(other) === true;
  return analyzeFrame({ ...frame, step }, { ...outer, isCached }).relation.plan;
}
