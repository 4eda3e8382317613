// Hands the conditions at the start of a pipeline to the reader of its files, which can then skip pages and decode the
// other columns only for rows that pass. Conditions that can fail, and those beside a nondeterministic one, stay behind.

import { once } from '../../core/once.js';
import { sameType } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import {
  allOf,
  type Column,
  columnsIn,
  conjunctsOf,
  disjunctsOf,
  type Expr,
  idsOf,
  isCall,
  readsOnly,
} from '../../logical/expression.js';
import { canFail, isCostly, isDeterministic } from '../../logical/properties.js';
import type { SortExec } from '../../physical/plan.js';
import type { RowChoice, RowTest } from '../../sources/format.js';
import { type ScannedRows, type SplitRequest, scanSplit } from '../../sources/read-split.js';
import { textKeyTestsOf } from '../join/text-key-tests.js';
import { positionsOf } from '../kernels/expression.js';
import { type PlacedKeyFilter, selectionOf } from '../kernels/selection.js';
import { Rivals } from '../sorting/rivals.js';
import { mayHold, mayLieIn } from './skipping.js';
import { beforeSteps, remembersNoRows, type StepSpec } from './steps.js';
import type { TaskContext } from './task-context.js';

/** As many as a filter tests at once. */
const BATCHES_AT_ONCE = 4;
/** What a test costs for each row, in bytes that could be decoded instead. */
const USUAL_COST = 2;
const HIGH_COST = 200;
/** Choosing the best rows pays only if it leaves out most. */
const MIN_ROWS_PER_CHOSEN = 8;

/** Conditions and key filters on the same columns, which become one test. */
type Group = Readonly<{ columns: readonly Column[]; conditions: Expr[]; keyFilters: PlacedKeyFilter[] }>;

const isMovable = (condition: Expr) => isDeterministic(condition) && !canFail(condition);

/** The values that a condition on one column allows, if it names them all. */
function valuesAllowedBy(condition: Expr): Value[] | undefined {
  const values: Value[] = [];
  for (const alternative of disjunctsOf(condition)) {
    if (!isCall(alternative, '=') && !isCall(alternative, 'in')) return undefined;
    const [tested, ...items] = alternative.inputs;
    if (tested.kind !== 'Column') return undefined;
    for (const item of items) {
      if (item.kind !== 'Literal' || !sameType(item.type, tested.type)) return undefined;
      if (item.value !== null) values.push(item.value);
    }
  }
  return values;
}

function groupsOf(
  conditions: readonly Expr[],
  keyFilters: readonly PlacedKeyFilter[],
  input: readonly Column[],
): Group[] {
  const groups = new Map<string, Group>();
  const groupOf = (columns: readonly Column[]) => {
    const key = columns
      .map(({ id }) => id)
      .sort()
      .join();
    if (!groups.has(key)) groups.set(key, { columns, conditions: [], keyFilters: [] });
    return groups.get(key)!;
  };
  for (const condition of conditions) groupOf(columnsIn([condition])).conditions.push(condition);
  for (const filter of keyFilters) groupOf([input[filter.position]]).keyFilters.push({ ...filter, position: 0 });
  return [...groups.values()];
}

/** The steps that lie between a scan and the sort that follows it, if a row that the sort would drop may be dropped before them. */
function stepsBeforeSort(steps: readonly StepSpec[]): StepSpec[] | undefined {
  const keepsValues = (step: StepSpec) =>
    remembersNoRows(step) && step.kind !== 'Expand' && (step.kind !== 'HashJoin' || step.joinType === 'inner');
  const end = steps.findIndex((step) => !keepsValues(step));
  return steps[end]?.kind === 'Sort' ? steps.slice(0, end + 1) : undefined;
}

/** The reading of one task's splits, which all belong to one scan. */
export class FileScanner {
  /** What remains to be done with the rows that it gives. */
  readonly steps: readonly StepSpec[];
  /** False while it reads the newest rows of a managed table, which are in memory. */
  isDecoding = false;
  readonly #input: readonly Column[];
  readonly #output: readonly number[];
  readonly #tests: readonly RowTest[];
  #boundTests: readonly RowTest[] = [];

  /** `ordinals` are those of the scan's columns in the table. */
  constructor(
    steps: readonly StepSpec[],
    private readonly ordinals: readonly number[],
    private readonly task: TaskContext,
  ) {
    const firstOther = steps.findIndex(({ kind }) => kind !== 'KeyFilter' && kind !== 'Meter');
    const leading = firstOther < 0 ? steps : steps.slice(0, firstOther);
    const [next, ...later] = steps.slice(leading.length);
    const filter = next?.kind === 'Filter' && isDeterministic(next.condition) ? next : undefined;
    const conditions = filter ? conjunctsOf(filter.condition) : [];
    const meters = leading.filter(({ kind }) => kind === 'Meter');
    this.#input = steps[0]?.input ?? [];
    this.#tests = [
      ...this.#testsOf(
        conditions.filter(isMovable),
        leading.filter((step) => step.kind === 'KeyFilter'),
      ),
      ...this.#testsOfJoin((filter ? later : steps.slice(leading.length)).find(({ kind }) => kind !== 'Meter')),
    ];
    if (!filter) {
      this.#output = ordinals;
      this.steps = [...meters, ...steps.slice(leading.length)];
      return;
    }
    const rest = conditions.filter((condition) => !isMovable(condition));
    const input = rest.length > 0 ? columnsIn([...filter.output, ...rest]) : filter.output;
    this.#output = input.map(this.#ordinalOf);
    this.steps = [...meters, ...(rest.length > 0 ? [{ ...filter, input, condition: allOf(rest) }] : []), ...later];
  }

  /** A sort with a limit has found that it needs only rows that meet these conditions on its input. */
  noteBound(sort: SortExec, conditions: readonly Expr[]): void {
    const path = stepsBeforeSort(this.steps);
    if (path?.at(-1) !== sort) return;
    const below = conditions.map((condition) => beforeSteps(condition, path));
    this.#boundTests = this.#testsOf(below.filter(this.#canTest), []);
  }

  async *read(request: SplitRequest): AsyncIterable<ScannedRows> {
    const { statistics, batch } = request.split;
    this.isDecoding = !batch;
    if (statistics && !this.#boundTests.every((test) => test.mayHold(statistics))) return;
    const { settings, checkCancelled, expiry } = this.task;
    const tests = [...this.#tests, ...this.#boundTests];
    const maxBatchRows = settings.batchRows * BATCHES_AT_ONCE;
    yield* scanSplit({ ...request, tests, choice: this.#choice(), maxBatchRows, checkCancelled, expiry }, this.#output);
  }

  /** Where all rows go straight to a sort with a limit, only the best of each batch need their other columns. */
  readonly #choice = once((): RowChoice | undefined => {
    const path = stepsBeforeSort(this.steps) ?? [];
    const sort = path.pop();
    const keepsAllRows = path.every(({ kind }) => kind === 'Project' || kind === 'Meter');
    if (sort?.kind !== 'Sort' || sort.limit === 0 || !Number.isFinite(sort.limit) || !keepsAllRows) return undefined;
    const key = { ...sort.keys[0], expr: beforeSteps(sort.keys[0].expr, path) };
    const columns = columnsIn([key.expr]);
    if (columns.length === 0 || !this.#canTest(key.expr) || isCostly(key.expr)) return undefined;
    const rivals = new Rivals(key, sort.limit, columns, this.task);
    return {
      ordinals: columns.map(this.#ordinalOf),
      select: (batch) => (batch.rowCount >= sort.limit * MIN_ROWS_PER_CHOSEN ? rivals.exactly(batch) : undefined),
    };
  });

  /** A later step may read a join's other side, or know the scan's columns by the names that a union gave them. */
  readonly #canTest = (expr: Expr) => isMovable(expr) && readsOnly(expr, idsOf(this.#input));

  readonly #ordinalOf = ({ id }: Column) => this.ordinals[positionsOf(this.#input).get(id)!];

  /** Integer keys come as steps of their own, also from joins further up. */
  #testsOfJoin(step: StepSpec | undefined): RowTest[] {
    if (step?.kind !== 'HashJoin') return [];
    return textKeyTestsOf(step, step.build.table).map(({ column, ...test }) => ({
      ...test,
      ordinals: [this.#ordinalOf(column)],
      cost: USUAL_COST,
      mayHold: () => true,
    }));
  }

  #testsOf(allConditions: readonly Expr[], allKeyFilters: readonly PlacedKeyFilter[]): RowTest[] {
    return groupsOf(allConditions, allKeyFilters, this.#input).map(({ columns, conditions, keyFilters }) => {
      const ordinals = columns.map(this.#ordinalOf);
      const conditionsMayHold = once(() => mayHold(conditions, this.#ordinalOf));
      return {
        ordinals,
        cost: conditions.some(isCostly) ? HIGH_COST : USUAL_COST,
        select: selectionOf(conditions, columns, this.task, keyFilters),
        mayHold: (statistics) =>
          keyFilters.every(({ bitmap }) => mayLieIn(bitmap, statistics[ordinals[0]])) &&
          conditionsMayHold()(statistics),
        values: columns.length === 1 ? conditions.map(valuesAllowedBy).find(Boolean) : undefined,
      };
    });
  }
}
