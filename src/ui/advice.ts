// The advice on the page. Steps that belong together are one item, which stays while its last step is still to be run.

import { adviceFor } from '../cache/advice/advisor.js';
import type { Advice, AdviceScope } from '../cache/advice/scope.js';
import { adviceScopeOf } from '../engine/advice-scope.js';
import type { StatementRunner } from '../engine/statement-runner.js';
import type { Origin } from '../logical/plan.js';
import type { AdviceSnapshot } from './snapshot.js';

/** An open last step is given up once this many statements have run without it. */
const MAX_STATEMENTS_BETWEEN_STEPS = 30;

const itemOf = (steps: readonly Advice[]): AdviceSnapshot => {
  const { action, savedMs, estimatedBytes, reason } = steps.at(-1)!;
  return { action, statements: steps.map(({ statement }) => `${statement};`), savedMs, estimatedBytes, reason };
};

export class PageAdvice {
  #last: Readonly<{ basis: readonly unknown[]; items: AdviceSnapshot[] }> | undefined;
  /** By the table or view that they cache anew. `advisedAt` is the log's count of statements. */
  readonly #lastSteps = new Map<Origin, Readonly<{ step: Advice; advisedAt: number }>>();

  constructor(private readonly runner: StatementRunner) {}

  /** Advice takes planning, so it is worked out again only after a statement has run, or the entries or names have changed. */
  async items(): Promise<AdviceSnapshot[]> {
    const { engine, state, log } = this.runner;
    const usages = `${engine.cache.entries.map(({ id, usage }) => [id, usage.reads, usage.evictions])}`;
    const basis = [log.endedCount, usages, state.temporary, engine.catalog.snapshot];
    if (this.#last?.basis.every((item, i) => item === basis[i])) return this.#last.items;
    const { value: items } = await this.runner.run({}, (context) => this.#workOut(adviceScopeOf(context)));
    this.#last = { basis, items };
    return items;
  }

  async #workOut(scope: AdviceScope): Promise<AdviceSnapshot[]> {
    const groups = new Map<Origin | Advice, Advice[]>();
    for (const advice of await adviceFor(scope)) {
      const key = advice.origin ?? advice;
      groups.set(key, [...(groups.get(key) ?? []), advice]);
    }
    const halfDone = this.#halfDone(scope);
    for (const [first, step] of groups.values())
      if (step) this.#lastSteps.set(first.origin!, { step, advisedAt: this.runner.log.endedCount });
    return [...halfDone, ...[...groups.values()].map(itemOf)];
  }

  /** The advisor knows nothing of an entry once the first step has dropped it. */
  #halfDone(scope: AdviceScope): AdviceSnapshot[] {
    for (const [origin, { advisedAt }] of this.#lastSteps) {
      const isOld = this.runner.log.endedCount - advisedAt > MAX_STATEMENTS_BETWEEN_STEPS;
      if (isOld || scope.cache.byOrigin(origin) || !scope.nameOf(origin)) this.#lastSteps.delete(origin);
    }
    return [...this.#lastSteps.values()].map(({ step }) =>
      itemOf([{ ...step, reason: `The first step is done, and this one is left. ${step.reason}` }]),
    );
  }
}
