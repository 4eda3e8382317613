// Gets a query ready to run, from a recent plan or a template if one still holds.

import type { Names } from '../analyzer/context.js';
import { isRepeatable, readsClockOrSeed, readsUnversioned } from '../cache/definition.js';
import { oncePer } from '../core/once.js';
import type { StatementOf } from '../logical/statement.js';
import type { Query } from '../logical/syntax.js';
import type { TableSnapshot } from '../logical/table.js';
import type { BoundQuery } from '../runtime/pipeline/scans.js';
import type { ShapedQuery } from './plans/generic-query.js';
import { keptPlanOf, plannedOver, presentSourcesOf, type Situation } from './plans/kept-plan.js';
import { fillTemplate, templateFor } from './plans/plan-template.js';
import type { PlannedQuery } from './plans/planned-query.js';
import { type QueryShape, shapeOf } from './plans/query-shape.js';
import type { StatementContext } from './statement-context.js';

/** `isVolatile`: it holds the clock or a fresh seed, which normalizing may have folded into constants. */
export type PreparedQuery = Readonly<{ planned: PlannedQuery; bound: BoundQuery; isVolatile: boolean }>;

/** A table's identity may outlast the renaming of a column. */
const layoutKeyOf = oncePer(({ identity, schema }: TableSnapshot) =>
  JSON.stringify([identity, schema.map(({ name }) => name)]),
);

/** Call it once the statement's names are loaded. */
function situationOf({ engine, loader, settings }: StatementContext): Situation {
  const { database, temporary, functions, variables, routines } = loader.state;
  const { databases, objects } = loader.snapshot;
  const tables = [...loader.loadedTables.keys()];
  const loaded = [...loader.loadedViews, ...tables.map(layoutKeyOf)];
  const basis = new Set([settings, database, temporary, functions, variables, routines, databases, objects, ...loaded]);
  return { basis, tables, cache: engine.cache };
}

/** Two versions of one table could not be told apart in a plan that is given other versions. */
function hasOneVersionOfEach(tables: readonly TableSnapshot[]): boolean {
  const versions = new Map(tables.map(({ identity, version }) => [identity, version]));
  return tables.every(({ identity, version }) => versions.get(identity) === version);
}

/** Nothing is awaited between finding or making a plan and acquiring its rows. */
class QueryPreparer {
  readonly #situation: Situation;
  /** Absent if no plan of it may be kept. */
  readonly #sql: string | undefined;

  constructor(
    private readonly query: Query,
    sql: string | undefined,
    private readonly names: Names,
    private readonly context: StatementContext,
  ) {
    this.#situation = situationOf(context);
    // By now only a view that reads a table as of some time can have asked for the clock.
    this.#sql = hasOneVersionOfEach(this.#situation.tables) && !context.hasReadClock ? sql : undefined;
  }

  async prepare(): Promise<PreparedQuery> {
    const { context } = this;
    const recent = this.#recentPlan();
    if (recent) return { planned: recent, bound: context.acquire(recent), isVolatile: false };
    const shape = this.#sql === undefined ? undefined : shapeOf(this.query, this.#sql, context.parameters);
    const filled = shape && this.#fromTemplate(shape);
    if (filled) return { planned: filled, bound: context.acquire(filled), isVolatile: false };
    return this.#planAfresh(shape);
  }

  /** Whether its plan needs nothing but the text and the situation, as far as it has been analyzed. */
  get #followsFromText(): boolean {
    return this.#sql !== undefined && this.context.parameters.size === 0 && !this.context.hasReadClock;
  }

  #recentPlan(): PlannedQuery | undefined {
    const kept = this.#followsFromText ? this.context.engine.plans.find(this.query) : undefined;
    const sources = kept && presentSourcesOf(kept, this.#situation);
    return sources && plannedOver(sources, kept);
  }

  #fromTemplate(shape: QueryShape): PlannedQuery | undefined {
    const { context, query } = this;
    const { plans } = context.engine;
    const found = plans.findTemplate(shape);
    const sources = found && presentSourcesOf(found.kept, this.#situation);
    if (!sources) return undefined;
    const planned = fillTemplate(found.template, { query, shape, inputs: context.analyzerInputs(this.names) });
    if (!planned) return undefined;
    plans.noteServed(shape);
    const kept = { ...found.kept, planned };
    if (this.#followsFromText) plans.keep(query, kept);
    return plannedOver(sources, kept);
  }

  async #planAfresh(shape: QueryShape | undefined): Promise<PreparedQuery> {
    const { context, query, names } = this;
    const { cache, plans } = context.engine;
    const { changeCount } = cache;
    const analyzed = await context.analyzeWith(names, query);
    const isStable = isRepeatable(analyzed);
    const wantsTemplate = shape && isStable && !context.hasReadRows && plans.notePlanned(shape);
    const shaped = wantsTemplate ? { query, shape, inputs: await context.inputsFor(names, query) } : undefined;

    const isCacheAsAnalyzed = changeCount === cache.changeCount;
    const planned = context.plan(analyzed);
    const readsSnapshot = [...planned.match.used].some(({ definition }) => definition.isSnapshot);
    if (isStable && isCacheAsAnalyzed && !readsSnapshot && !planned.bypassed) {
      if (this.#followsFromText) plans.keep(query, keptPlanOf(planned, this.#situation, context.hasReadRows));
      if (shaped) this.#keepTemplate(shaped, planned);
    }
    const bound = context.acquire(planned);
    return { planned, bound, isVolatile: !isStable && (readsClockOrSeed(analyzed) || readsUnversioned(analyzed)) };
  }

  #keepTemplate(statement: ShapedQuery, own: PlannedQuery): void {
    const { context } = this;
    const template = templateFor(statement, own, (analyzed) => context.plan(analyzed));
    if (!template) return;
    const kept = keptPlanOf(template.planned, this.#situation, false);
    context.engine.plans.keepTemplate(statement.shape, { template, kept });
  }
}

export async function prepareQuery(
  { query, sql }: StatementOf<'Query'>,
  context: StatementContext,
): Promise<PreparedQuery> {
  return new QueryPreparer(query, sql, await context.namesFor(query), context).prepare();
}
