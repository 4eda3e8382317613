// Rows and time per operator, for EXPLAIN ANALYZE.
import type { OperatorStatistics } from '../../physical/explain.js';
import type { PhysicalPlan } from '../../physical/plan.js';
import type { Step } from '../pipeline/task-context.js';

/** Sits between two operators, which it knows by number. */
export type MeterSpec = Readonly<{ kind: 'Meter'; producer: number; consumer: number }>;
export type Readings = Map<number, { rowCount: number; elapsedMs: number }>;

/** One task's meters. Time goes to whichever operator has control. */
export class Meters {
  readonly readings: Readings = new Map();
  #since = performance.now();

  step({ producer, consumer }: MeterSpec, next: Step): Step {
    const timed = <T>(work: () => T): T => {
      this.#charge(producer);
      const result = work();
      this.#charge(consumer);
      return result;
    };
    return {
      push: (batch) => {
        this.#reading(producer).rowCount += batch.rowCount;
        return timed(() => next.push(batch));
      },
      finish: () => timed(() => next.finish()),
    };
  }

  addRows(operator: number, rowCount: number): void {
    this.#reading(operator).rowCount += rowCount;
  }

  #reading(operator: number) {
    return this.readings.get(operator) ?? this.readings.set(operator, { rowCount: 0, elapsedMs: 0 }).get(operator)!;
  }

  #charge(operator: number): void {
    const now = performance.now();
    this.#reading(operator).elapsedMs += now - this.#since;
    this.#since = now;
  }
}

export class Profile {
  readonly #numbers = new Map<PhysicalPlan, number>();
  readonly #totals: { rowCount: number; elapsedMs: number; spilledBytes: number }[] = [];

  numberOf(plan: PhysicalPlan): number {
    if (!this.#numbers.has(plan))
      this.#numbers.set(plan, this.#totals.push({ rowCount: 0, elapsedMs: 0, spilledBytes: 0 }) - 1);
    return this.#numbers.get(plan)!;
  }

  /** `copy` runs in the place of `original`. */
  alias(copy: PhysicalPlan, original: PhysicalPlan): void {
    this.#numbers.set(copy, this.numberOf(original));
  }

  add(readings: Readings): void {
    for (const [operator, { rowCount, elapsedMs }] of readings) {
      this.#totals[operator].rowCount += rowCount;
      this.#totals[operator].elapsedMs += elapsedMs;
    }
  }

  addSpill(plan: PhysicalPlan, byteCount: number): void {
    this.#totals[this.numberOf(plan)].spilledBytes += byteCount;
  }

  statisticsOf = (plan: PhysicalPlan): OperatorStatistics | undefined => this.#totals[this.#numbers.get(plan)!];
}
