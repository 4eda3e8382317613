// What operators can ask of the task that runs them, and how they are chained.
import type { Batch } from '../../columnar/vector.js';
import type { Expiry } from '../../core/expiry.js';
import type { Expr } from '../../logical/expression.js';
import type { SortExec } from '../../physical/plan.js';

export type TaskSettings = Readonly<{
  batchRows: number;
  kernels: 'auto' | 'always' | 'never';
  /** The most that an operator may hold of values that it cannot spill. */
  maxStateBytes: number;
  /** The most that the expressions of one row may compute. */
  maxValueBytes: number;
}>;

export interface TaskContext {
  readonly settings: TaskSettings;
  /** The number of the partition being read. */
  readonly partition: number;
  /** Its count of rows, if it comes from an exchange. */
  readonly partitionRows?: number;
  /** Set if files are read. A sort with a limit tells it which conditions a row must meet to be of use. */
  readonly scan?: { readonly isDecoding: boolean; noteBound(sort: SortExec, conditions: readonly Expr[]): void };

  /** When the task's rows run out. Reading a time without a date moves it to the next midnight. */
  readonly expiry: Expiry;

  /** The morsels after the one being read, for each one so far. */
  workAhead(): number;
  /** Tells how many bytes an expression is about to make. Throws if the budget or the calling thread cannot bear that. */
  readonly announce?: (byteCount: number) => void;
  /** Tells how many bytes a step keeps from one batch to the next. */
  noteState?(byteCount: number): void;
  /** Throws if the query was cancelled, or the task must move to a worker. Loops that can run long call it. */
  checkCancelled(): void;
}

export interface Step {
  /** The batch is valid only during the call: `retain` it to keep it. Gives false when no more rows are wanted. */
  push(batch: Batch): boolean;
  /** Emits what was held back, then finishes the next step. */
  finish(): void;
  /** Whether it cuts a batch of any size up by itself. */
  readonly takesAnySize?: boolean;
}
