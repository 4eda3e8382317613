// Evaluates the nodes of a graph on vectors, each in the first of these ways that applies:
// 1. once for each entry, if it depends on one dictionary;
// 2. in a generated loop, together with the inline code below it;
// 3. by its function's implementation on vectors;
// 4. by its function's exact implementation, row by row, on operands that were evaluated in these ways.
// Loops and implementations on vectors may leave rows to the later ways.

import { scratch } from '../../columnar/allocator.js';
import { concatFlat } from '../../columnar/concat.js';
import { interleave } from '../../columnar/interleave.js';
import { flaggedRows, flagsOf, newFlags, nullsOfAny, unlessEmpty } from '../../columnar/null-flags.js';
import type { BatchRoom } from '../../columnar/room.js';
import { gather, pick, scatter } from '../../columnar/select.js';
import { vectorOf } from '../../columnar/values.js';
import type { IndexedVector, Vector } from '../../columnar/vector.js';
import { baseOf, isDictionary, layoutOf } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import { isNumberLike, isText } from '../../core/types.js';
import type { LazyOperand, VectorContext } from '../../functions/definition.js';
import { overloadOf } from '../../logical/evaluate.js';
import type { Call } from '../../logical/expression.js';
import { isCall } from '../../logical/expression.js';
import { propagatesNull } from '../../logical/properties.js';
import type { TaskContext } from '../pipeline/task-context.js';
import type { ExactRows } from './exact-rows.js';
import { LoopWriter, toNarrow } from './generator.js';
import type { Node } from './graph.js';
import type { InlineForm } from './inline-forms.js';
import { selectIntegers } from './integer-tests.js';
import type { Purpose } from './kernel.js';
import { Kernel, LeftRows } from './kernel.js';
import { NodeState } from './node-state.js';
import { combinedCodes, representatives } from './row-codes.js';
import { Scope } from './scope.js';

/** On fewer rows, generating a loop costs more than it saves. */
const MIN_VECTOR_ROWS = 64;
/** A dictionary this small is computed on the exact tier, which needs no loop. */
const MAX_EXACT_ENTRIES = 256;

const isWide = (vector: Vector) => baseOf(vector).form === 'wide';
const isNullTest = ({ expr }: Node) => isCall(expr, 'isnull') || isCall(expr, 'isnotnull');
const takesLambda = ({ inputs }: Node) => inputs.some(({ expr }) => expr.kind === 'Lambda');
const trueRows = (booleans: Vector, candidates?: Int32Array) =>
  selectIntegers(booleans, { min: 1, max: 1 }, candidates, false);

/** A loop for one node, and the vectors that it reads. */
type Fused = Readonly<{ kernel: Kernel; leaves: readonly Vector[]; isOneCall: boolean }>;

export class GraphEvaluator {
  readonly #states: NodeState[] = [];

  constructor(private readonly task: TaskContext) {}

  readonly #stateOf = (node: Node): NodeState =>
    (this.#states[node.id] ??= new NodeState(node, this.task, this.#stateOf));

  /** The result may lie in scratch space. */
  evaluate(node: Node, scope: Scope): Vector {
    if (node.expr.kind !== 'Call' || scope.rowCount === 0) return this.#valueOf(node, scope);
    return this.#orExactly(
      node,
      scope,
      () => this.#valueOf(node, scope),
      (vector) => vector,
    );
  }

  freeValue(node: Node, scope: Scope): Vector | undefined {
    // The source of a dictionary may itself be a call, which must not run ahead of its guards.
    const readsColumns = node.expr.kind === 'Column' || node.sources?.every(({ expr }) => expr.kind === 'Column');
    const isFree = this.task.settings.kernels !== 'never' && readsColumns && this.#isFree(node, scope);
    return isFree ? this.evaluate(node, scope) : undefined;
  }

  /** Those of `candidates`, or of all rows, for which the node is true. The result lies in scratch space. */
  select(node: Node, whole: Scope, candidates?: Int32Array): Int32Array {
    const scope = whole.narrowed(candidates);
    if (scope.rowCount === 0) return new Int32Array(0);
    const inWhole = (rows: Int32Array) => (scope === whole ? rows : pick(candidates!, rows, scratch));
    const onVectors = () =>
      this.#isFree(node, whole)
        ? trueRows(this.#valueOf(node, whole), candidates)
        : inWhole(this.#trueRowsOf(node, scope));
    return this.#orExactly(node, scope, onVectors, (booleans) => inWhole(trueRows(booleans)));
  }

  /**
   * Vector code evaluates operands that the exact tier would skip after a NULL, and meets errors in another order. So
   * after an error the exact tier decides. What is not deterministic cannot run twice, and skips those operands itself.
   */
  #orExactly<T>(node: Node, scope: Scope, onVectors: () => T, fromExact: (vector: Vector) => T): T {
    const state = this.#stateOf(node);
    const { kernels } = this.task.settings;
    if (kernels !== 'never') {
      if (!node.isDeterministic) return onVectors();
      const isSmall = kernels === 'auto' && !node.holdsCollections && state.seenRows + scope.rowCount < MIN_VECTOR_ROWS;
      state.seenRows += scope.rowCount;
      const exact = isSmall ? this.#exactlyIfItFits(node, scope) : undefined;
      if (exact) return fromExact(exact);
      try {
        return onVectors();
      } catch (error) {
        if (!(error instanceof SqlError) || error.condition === 'QUERY_CANCELLED') throw error;
        scope.room.clear();
      }
    }
    return fromExact(this.#exactly(state.exactTree(), scope));
  }

  /** Undefined if the values are too large for the heap. Vectors may yet hold them. */
  #exactlyIfItFits(node: Node, scope: Scope): Vector | undefined {
    try {
      return this.#exactly(this.#stateOf(node).exactTree(), scope);
    } catch (error) {
      if (error instanceof SqlError && error.condition === 'LIMIT_EXCEEDED.VALUE') return undefined;
      throw error;
    }
  }

  #exactly(exact: ExactRows, scope: Scope): Vector {
    return exact.evaluate(scope, (given) => this.#valueOf(given, scope));
  }

  #valueOf(node: Node, scope: Scope): Vector {
    const { expr } = node;
    if (scope.rowCount === 0) return vectorOf([], expr.type);
    if (expr.kind === 'Literal')
      return scope.repeated((this.#stateOf(node).constant ??= vectorOf([expr.value], expr.type)));
    const known = scope.get(node);
    if (known) return known;
    const vector = node.isDeterministic
      ? (this.#perDistinctInput(node, scope) ?? this.#computed(node, scope))
      : this.#stepwise(node, scope);
    return scope.set(node, vector);
  }

  #computed(node: Node, scope: Scope): Vector {
    const fused = this.#fused(node, scope, 'values');
    if (!fused) return this.#stepwise(node, scope);
    const left = new LeftRows(scope.rowCount);
    const values = fused.kernel.values(fused.leaves, scope, left);
    return this.#completed(node, scope, values, left, (rest) => this.#stepwise(node, rest, !fused.isOneCall));
  }

  /** Adds what `slower` gives for the rows that were left, which are all of them if there are no `values`. */
  #completed(
    node: Node,
    scope: Scope,
    values: Vector | undefined,
    { rows }: LeftRows,
    slower: (rest: Scope) => Vector,
  ) {
    if (!values) return slower(scope);
    if (!rows) return values;
    return interleave([{ values }, { rows, values: slower(scope.narrowed(rows)) }], scope.rowCount, node.expr.type);
  }

  #trueRowsOf(node: Node, scope: Scope): Int32Array {
    const isComputed = node.isDeterministic && node.useCount === 1 && !this.#isLeaf(node, scope);
    const fused = isComputed ? this.#fused(node, scope, 'select') : undefined;
    if (!fused) return trueRows(this.#valueOf(node, scope));
    const left = new LeftRows(scope.rowCount);
    const selected = fused.kernel.select(fused.leaves, scope, left);
    if (!selected) return trueRows(this.#stepwise(node, scope, !fused.isOneCall));
    const { rows } = left;
    if (!rows) return selected;
    const passes = newFlags(scope.rowCount);
    for (const row of selected) passes[row] = 1;
    scatter(flagsOf(this.#stepwise(node, scope.narrowed(rows), !fused.isOneCall)), rows, passes);
    return flaggedRows(passes, 1);
  }

  /** The vector of a node's only source, as codes into values for which it pays to keep the node's results. */
  #dictionaryFor(node: Node, scope: Scope): IndexedVector | undefined {
    if (node.sources?.length !== 1 || node.isSource || !node.isDeterministic || scope.isOfEntries) return undefined;
    const state = this.#stateOf(node);
    if (state.lastDictionary?.scope !== scope)
      state.lastDictionary = { scope, vector: this.#findDictionary(node, scope) };
    return state.lastDictionary.vector;
  }

  #findDictionary(node: Node, scope: Scope): IndexedVector | undefined {
    if (node.inputs[0]?.isSource && isNullTest(node)) return undefined;
    const [source] = node.sources!;
    const vector = this.#valueOf(source, scope);
    const repeats = this.#stateOf(source).repeats();
    if (baseOf(vector).form !== 'number') return repeats.dictionaryOf(vector, scope.room);
    if (this.#stateOf(node).isCheap()) return undefined;
    return isDictionary(vector) && vector.base.length < vector.length ? vector : repeats.rangeOf(vector);
  }

  /** Whether the node's results for all entries are, or can harmlessly be, computed at once. */
  #takesAllEntries(node: Node, { base, length }: IndexedVector): boolean {
    const isFew = base.form !== 'number' && base.length <= Math.max(length / 2, MAX_EXACT_ENTRIES);
    return isFew && this.#stateOf(node).isHarmless();
  }

  /** Whether having the node's value for all rows costs no more than having it for some, and cannot fail. */
  #isFree(node: Node, scope: Scope): boolean {
    if (node.isSource || scope.get(node)) return true;
    const dictionary = this.#dictionaryFor(node, scope);
    return dictionary !== undefined && this.#takesAllEntries(node, dictionary);
  }

  /** Evaluates a node on the values of its source, or once if it has none, apart from any batch. */
  #onEntries(node: Node, room: BatchRoom, entries?: Vector): Vector {
    const scope = Scope.ofEntries(entries?.length ?? 1, room);
    if (entries) scope.set(node.sources![0], entries);

    const isFew = scope.rowCount <= MAX_EXACT_ENTRIES && this.task.settings.kernels === 'auto';
    const state = this.#stateOf(node);
    const isExact = isFew && !node.holdsCollections && state.kernels.size === 0;
    return (isExact ? this.#exactlyIfItFits(node, scope) : undefined) ?? this.#computed(node, scope);
  }

  #perDistinctInput(node: Node, scope: Scope): Vector | undefined {
    const { sources } = node;
    const state = this.#stateOf(node);
    if (!sources || node.isSource) return undefined;
    if (sources.length === 0)
      return scope.repeated((state.constant ??= concatFlat([this.#onEntries(node, scope.room)])));
    if (sources.length > 1) return this.#perCombination(node, sources, scope);
    const dictionary = this.#dictionaryFor(node, scope);
    if (!dictionary) return undefined;
    const compute = (entries: Vector, room: BatchRoom) => this.#onEntries(node, room, entries);
    return state.memo().resultsOf(dictionary, this.#takesAllEntries(node, dictionary), scope.room, compute);
  }

  /** Several small dictionaries have few combinations of entries. */
  #perCombination(node: Node, sources: readonly Node[], scope: Scope): Vector | undefined {
    if (isNumberLike(node.expr.type) && this.#stateOf(node).inlineForm()) return undefined;
    const coding = combinedCodes(sources.map((source) => this.#valueOf(source, scope)));
    if (!coding) return undefined;
    const { rows, places } = representatives(coding);
    return gather([this.#computed(node, scope.narrowed(rows))], places)[0];
  }

  /** Whether a loop takes the node's value as a vector, and not by its inline code. */
  #isLeaf(node: Node, scope: Scope): boolean {
    if (node.isSource || !node.isDeterministic || node.sources?.length === 0 || scope.get(node)) return true;
    const state = this.#stateOf(node);
    return !!this.#dictionaryFor(node, scope) || !state.inlineForm() || (node.useCount > 1 && !state.isCheap());
  }

  /** The leaves of a loop for the node. Undefined if one is behind a guard, or a constant is too wide for a loop. */
  #leavesOf(root: Node, scope: Scope): Node[] | undefined {
    const leaves = new Set<Node>();
    const visit = (form: InlineForm, isGuarded: boolean): boolean =>
      form.inputs.every((node, i) => {
        if (node.expr.kind === 'Literal') return isText(node.expr.type) || toNarrow(node.expr.value) !== undefined;
        const isBehindGuard = isGuarded || (form.isGuard === true && i > 0);
        if (leaves.has(node)) return true;
        if (!this.#isLeaf(node, scope)) return visit(this.#stateOf(node).inlineForm()!, isBehindGuard);
        leaves.add(node);
        return !isBehindGuard || this.#isFree(node, scope);
      });
    const form = this.#stateOf(root).inlineForm();
    return form && visit(form, false) ? [...leaves] : undefined;
  }

  /** Wide values are left to implementations on vectors, unless `takesWide`. */
  #fused(node: Node, scope: Scope, purpose: Purpose, takesWide = false): Fused | undefined {
    const nodes = this.#leavesOf(node, scope);
    if (!nodes) return undefined;
    const leaves = nodes.map((leaf) => this.#valueOf(leaf, scope));
    if (!takesWide && leaves.some(isWide)) return undefined;
    const { kernels } = this.#stateOf(node);
    const key = `${purpose} ${nodes.map(({ id }) => id)} ${leaves.map(layoutOf)}`;
    let kernel = kernels.get(key);
    if (!kernel) {
      const writer = new LoopWriter(nodes, leaves, (inner) => this.#stateOf(inner).inlineForm()!);
      kernel = new Kernel(writer, node, purpose, leaves, scope.room);
      kernels.set(key, kernel);
    }
    const isOneCall = node.inputs.every((input) => input.expr.kind === 'Literal' || nodes.includes(input));
    return { kernel, leaves, isOneCall };
  }

  #contextOf({ room }: Scope, left: LeftRows): VectorContext {
    return {
      reserve: (byteCount) => room.reserve(byteCount),
      leave: (row) => void left.add(row),
      checkCancelled: () => this.task.checkCancelled(),
    };
  }

  #operandOf(call: Node, input: Node, scope: Scope): Vector {
    return call.isDeterministic ? this.#valueOf(input, scope) : this.evaluate(input, scope);
  }

  /**
   * Evaluates the operands of a call, and then the call alone. An operand that is not deterministic is kept from the
   * rows in which an earlier one is NULL, as on the exact tier.
   */
  #stepwise(node: Node, scope: Scope, mayUseLoop = true): Vector {
    const call = node.expr as Call;
    if (overloadOf(call).bindLazy) return this.#lazily(node, scope);
    const operands: Vector[] = [];
    for (const input of node.inputs) {
      const skipped = input.isDeterministic || !propagatesNull(call) ? null : unlessEmpty(nullsOfAny(operands));
      if (skipped) {
        const rows = flaggedRows(skipped, 0);
        return interleave([{ rows, values: this.#valueOf(node, scope.narrowed(rows)) }], scope.rowCount, call.type);
      }
      const operand = this.#operandOf(node, input, scope);
      operands.push(input.expr.kind === 'Literal' ? operand : scope.set(input, operand));
    }
    const state = this.#stateOf(node);
    const exactly = (rest: Scope) => this.#exactly(state.exactCall(), rest);
    const inLoop = (slower: (rest: Scope) => Vector) => {
      const fused = mayUseLoop ? this.#fused(node, scope, 'values', true) : undefined;
      const left = new LeftRows(scope.rowCount);
      return this.#completed(node, scope, fused?.kernel.values(fused.leaves, scope, left), left, slower);
    };
    if (mayUseLoop && state.inlineForm() && !operands.some(isWide))
      return inLoop((rest) => this.#stepwise(node, rest, false));
    const left = new LeftRows(scope.rowCount);
    const values = state.onVectors()?.(operands, scope.rowCount, this.#contextOf(scope, left));
    return values ? this.#completed(node, scope, values, left, exactly) : inLoop(exactly);
  }

  /** For a function that decides which rows its operands are evaluated on. */
  #lazily(node: Node, scope: Scope): Vector {
    const state = this.#stateOf(node);
    const operands = node.inputs.map((input): LazyOperand => {
      if (input.expr.kind !== 'Lambda') return (rows) => this.#operandOf(node, input, scope.narrowed(rows));
      return (rows, values) => this.#valueOf(input.inputs[0], scope.called(rows, input.parameters, values!));
    });
    // On vectors a lambda is called in another order, which would change what it draws.
    const implementation = node.isDeterministic || !takesLambda(node) ? state.onLazyVectors() : undefined;
    const left = new LeftRows(scope.rowCount);
    const values = implementation?.(operands, scope.rowCount, this.#contextOf(scope, left));
    return this.#completed(node, scope, values, left, (rest) => this.#exactly(state.exactTree(), rest));
  }
}
