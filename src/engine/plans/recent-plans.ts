// The plans of recent queries: one for each text, so that running it again takes no planning, and a template for each
// shape, so that running it with other constants takes little.

import { isDueForTry } from '../../cache/back-off.js';
import { LruMap } from '../../core/lru.js';
import type { Query } from '../../logical/syntax.js';
import type { KeptPlan } from './kept-plan.js';
import type { PlanTemplate } from './plan-template.js';
import type { QueryShape } from './query-shape.js';

/** `kept` tells for how long the template serves. */
export type KeptTemplate = Readonly<{ template: PlanTemplate; kept: KeptPlan }>;

/** Plans are weighed by their nodes. A dashboard has some hundred small ones, a text for each panel and each choice. */
const MAX_NODES = 10_000;
const MAX_COUNTED_SHAPES = 500;

export class RecentPlans {
  readonly #byText = new LruMap<Query, KeptPlan>(MAX_NODES);
  readonly #templates = new LruMap<string, KeptTemplate>(MAX_NODES);
  /** By shape: the statements that were planned in full since a template last served one. */
  readonly #plannedCounts = new LruMap<string, number>(MAX_COUNTED_SHAPES);

  find(query: Query): KeptPlan | undefined {
    return this.#byText.get(query);
  }

  keep(query: Query, kept: KeptPlan): void {
    this.#byText.set(query, kept, kept.nodeCount);
  }

  findTemplate({ key }: QueryShape): KeptTemplate | undefined {
    return this.#templates.get(key);
  }

  keepTemplate({ key }: QueryShape, made: KeptTemplate): void {
    this.#templates.set(key, made, made.kept.nodeCount);
  }

  noteServed({ key }: QueryShape): void {
    this.#plannedCounts.delete(key);
  }

  /** Gives whether to try for a template. That takes as long as planning a few times, and some shapes can have none. */
  notePlanned({ key }: QueryShape): boolean {
    const count = this.#plannedCounts.set(key, (this.#plannedCounts.get(key) ?? 0) + 1);
    return count > 1 && isDueForTry(count);
  }
}
