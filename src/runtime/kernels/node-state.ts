// What a task knows about a node, and keeps for it from one batch to the next. Each part is made when it is first needed.

import type { FlatVector, IndexedVector } from '../../columnar/vector.js';
import { once } from '../../core/once.js';
import { someNode } from '../../core/tree.js';
import { isDatetime, isIntegral, isNumberLike, isText } from '../../core/types.js';
import type { BoundCall } from '../../functions/definition.js';
import { boundCall, isJavaScriptCall, overloadOf } from '../../logical/evaluate.js';
import type { Call } from '../../logical/expression.js';
import { canFail, isCostly } from '../../logical/properties.js';
import type { TaskContext } from '../pipeline/task-context.js';
import { ExactRows } from './exact-rows.js';
import type { Node } from './graph.js';
import { inlineFormOf } from './inline-forms.js';
import type { Kernel } from './kernel.js';
import { Memo, Repeats } from './memos.js';
import type { Scope } from './scope.js';

const shiftsByDays = ({ name, inputs }: Call) =>
  ['+', '-', 'date_add', 'date_sub'].includes(name) && inputs.some(({ type }) => isIntegral(type));

/** Whether a call on dates works through the calendar or a time zone. */
const usesCalendar = (call: Call) =>
  call.inputs.some(({ type }) => type.kind === 'date') && isDatetime(call.type) && !shiftsByDays(call);

export class NodeState {
  /** The rows that it has been evaluated on. */
  seenRows = 0;
  readonly kernels = new Map<string, Kernel>();
  /** The value of a node that depends on no source. */
  constant: FlatVector | undefined;
  /** Whether its source is a dictionary is asked several times in each scope. */
  lastDictionary: Readonly<{ scope: Scope; vector: IndexedVector | undefined }> | undefined;

  readonly inlineForm = once(() => inlineFormOf(this.node));
  readonly repeats = once(() => new Repeats());
  readonly memo = once(() => new Memo(this.node.expr.type, this.#isBounded, this.task));
  readonly exactTree = once(() => {
    const isPlain = this.task.settings.kernels === 'never';
    return new ExactRows(this.node, this.task, ({ isSource, inputs }) => isSource && !(isPlain && inputs.length > 0));
  });
  /** For the call alone, on operands that have been evaluated. Constants stay, since functions look at them. */
  readonly exactCall = once(() => new ExactRows(this.node, this.task, () => true));
  readonly onVectors = once(() => overloadOf(this.#call).bindVector?.(this.#bound));
  readonly onLazyVectors = once(() => overloadOf(this.#call).bindLazyVector?.(this.#bound));

  readonly isHarmless = once(() => this.#isBounded && !canFail(this.node.expr));

  /** Whether it is inline code on numbers, which takes less time to run again than to look up. */
  readonly isCheap = once((): boolean => {
    const { expr, isSource } = this.node;
    if (isSource || expr.kind !== 'Call') return isNumberLike(expr.type);
    const form = isText(expr.type) || usesCalendar(expr) ? undefined : this.inlineForm();
    return form?.inputs.every((input) => this.stateOf(input).isCheap()) ?? false;
  });

  constructor(
    private readonly node: Node,
    private readonly task: TaskContext,
    private readonly stateOf: (node: Node) => NodeState,
  ) {}

  /** Whether its time is bounded, and it runs none of the user's code. */
  get #isBounded(): boolean {
    return !isCostly(this.node.expr) && !someNode(this.node.expr, isJavaScriptCall);
  }

  get #bound(): BoundCall {
    return boundCall(this.#call, this.#call.inputs, this.task.expiry);
  }

  get #call(): Call {
    return this.node.expr as Call;
  }
}
