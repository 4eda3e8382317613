// One statement's view of the world, and the steps from its query to rows.

import { setImmediate } from 'node:timers/promises';
import { analyze, type Inputs } from '../analyzer/analyze.js';
import type { Names, Parameters } from '../analyzer/context.js';
import type { Entry } from '../cache/entry.js';
import type { EntryRelation } from '../cache/entry-relation.js';
import type { Match } from '../cache/matching.js';
import { dearRelationsOf, isMuchQuicker } from '../cache/refresh/bypass.js';
import type { CachedRows } from '../cache/rows/cached-rows.js';
import type { Change } from '../catalog/catalog.js';
import type { Batch } from '../columnar/vector.js';
import { cancelled, isTransient, type SqlError } from '../core/errors.js';
import type { Settings } from '../core/settings.js';
import { someNode } from '../core/tree.js';
import { type FrameQuery, isSameFrame } from '../logical/frame-syntax.js';
import type { Origin } from '../logical/plan.js';
import { type Plan, type View, viewIn } from '../logical/plan.js';
import type { ObjectName } from '../logical/statement.js';
import type { Query } from '../logical/syntax.js';
import { optimize } from '../optimizer/optimize.js';
import { planQuery } from '../physical/planner.js';
import type { BoundQuery } from '../runtime/pipeline/scans.js';
import { collectBatches } from '../runtime/run-plan.js';
import type { Execution } from '../runtime/scheduler/execution.js';
import type { Engine } from './engine.js';
import { type NamedObject, NameLoader } from './name-loader.js';
import { PivotFinder } from './pivot-finder.js';
import type { PlannedQuery } from './plans/planned-query.js';
import type { SessionState } from './session-state.js';
import type { StatementRecord } from './statement-record.js';

export class StatementContext {
  readonly settings: Settings;
  readonly loader: NameLoader;

  readonly pivots = new PivotFinder(this);
  /** Whether analysis asked for the time. `current_date` leaves no other trace. */
  hasReadClock = false;
  /** Whether analysis ran a query, as it does for a PIVOT without values. */
  hasReadRows = false;
  #lastMatch: Match | undefined;
  readonly #startTime = BigInt(Date.now()) * 1000n;

  constructor(
    readonly engine: Engine,
    readonly session: SessionState,
    readonly execution: Execution,
    readonly parameters: Parameters = new Map(),
    /** Set when filling a cache failed, so that the statement runs again without. */
    private readonly avoidsCache = false,
    /** Absent for work that the user did not ask for as a statement. */
    readonly record?: StatementRecord,
  ) {
    this.settings = avoidsCache ? session.settings.with('hearth.cache.reuse', 'false') : session.settings;
    this.loader = new NameLoader(engine, session, (names) => this.analyzerInputs(names));
  }

  /** The same statement, seeing what has been committed since it began. */
  refreshed(): StatementContext {
    return this.withParameters(this.parameters);
  }

  /** The same statement, with parameters that are SQL values already. */
  withParameters(parameters: Parameters): StatementContext {
    return new StatementContext(this.engine, this.session, this.execution, parameters, this.avoidsCache, this.record);
  }

  /** Throws if the statement is cancelled or out of time. A write calls it last before it makes anything visible. */
  async assertWanted(): Promise<void> {
    // Work on this thread may have kept a timer from firing. Timers are sure to run between two immediates.
    await setImmediate();
    await setImmediate();
    if (this.execution.isCancelled) throw cancelled();
  }

  async commit(change: Change): Promise<void> {
    await this.assertWanted();
    this.engine.commit(change);
  }

  require({ parts, span }: ObjectName): NamedObject {
    const object = this.loader.find(parts);
    if (!object) throw this.loader.notFound(parts, span);
    return object;
  }

  /** Also takes a name such as ``delta.`path` ``. */
  requireOrAtPath({ parts, span }: ObjectName): Promise<NamedObject> {
    return this.loader.objectOf({ kind: 'Table', name: parts, span });
  }

  analyzerInputs(names: Names): Inputs {
    return {
      names,
      database: this.loader.state.database,
      sessionVariables: this.loader.state.variables,
      routines: this.loader.routinesAt(this.loader.state.database, true),
      settings: this.settings,
      parameters: this.parameters,
      startTime: () => {
        this.hasReadClock = true;
        return this.#startTime;
      },
      functions: this.session.functions,
    };
  }

  namesFor(query: Query): Promise<Names> {
    return this.execution.waitFor(this.loader.namesFor(query));
  }

  /** The DataFrame `marked` gets a View node, as a cached one does, so that an entry can be made of it. */
  async analyze(query: Query, marked?: FrameQuery): Promise<Plan> {
    return this.analyzeWith(await this.namesFor(query), query, marked);
  }

  async analyzeWith(names: Names, query: Query, marked?: FrameQuery): Promise<Plan> {
    await this.execution.pause();
    const plan = analyze(query, await this.inputsFor(names, query, marked));
    await this.execution.pause();
    return plan;
  }

  /** The analyzer's inputs for a query that may read DataFrames. */
  async inputsFor(names: Names, query: Query, marked?: FrameQuery): Promise<Inputs> {
    const isCached = (frame: FrameQuery) => isSameFrame(marked, frame) || this.engine.frames.ownsEntry(frame);
    const inputs = { ...this.analyzerInputs(names), isCached };
    return { ...inputs, pivotValues: await this.pivots.valuesFor(query, inputs) };
  }

  async analyzeObject(object: NamedObject): Promise<View> {
    const resolved = await this.loader.load(object);
    return viewIn(await this.analyzeWith(() => resolved, { kind: 'Table', name: [object.name] }));
  }

  /** Changes nothing. The tables among `readsFilesOf` are read from their files even if they have a snapshot. */
  plan(analyzed: Plan, readsFilesOf?: ReadonlySet<Origin>): PlannedQuery {
    const { cache } = this.engine;
    const planWithout = (avoided: readonly EntryRelation[]): PlannedQuery => {
      const match = cache.match(analyzed, this.settings, readsFilesOf, avoided);
      const optimized = optimize(match.matched, this.settings.get('hearth.optimizer.enabled'));
      return { analyzed, match, optimized, physical: planQuery(optimized) };
    };
    const planned = planWithout([]);
    const bypassed = dearRelationsOf(planned.physical);
    if (bypassed.length === 0) return planned;
    const direct = planWithout(bypassed);
    return isMuchQuicker(direct.physical, planned.physical) ? { ...direct, bypassed } : planned;
  }

  /** Takes hold of the cached rows that the plan reads. Nothing may be awaited between planning and this. */
  acquire(planned: PlannedQuery): BoundQuery<CachedRows> {
    const { match, physical, sources, bypassed = [] } = planned;
    this.record?.notePlan(planned);
    this.#lastMatch = match;
    const { cache } = this.engine;
    const bound = cache.acquire(match, physical, this.settings, sources);
    for (const relation of bypassed) cache.refreshAfter(this.execution, relation, this.settings);
    return bound;
  }

  /**
   * Whether the statement might not have failed so without the cache. An entry may hold rows or columns that it does not
   * need, and cached groups add numbers up in another order than the rows do.
   */
  mayOweToCache(error: SqlError): boolean {
    if (this.avoidsCache || this.execution.isCancelled || isTransient(error)) return false;
    const holdsGroups = ({ definition }: Entry) => someNode(definition.plan, ({ kind }) => kind === 'Aggregate');
    const hasReadGroups = [...(this.#lastMatch?.used ?? [])].some(holdsGroups);
    return this.execution.hasFailedFill || (hasReadGroups && error.condition === 'ARITHMETIC_OVERFLOW');
  }

  collect(analyzed: Plan): Promise<Batch[]> {
    this.hasReadRows = true;
    return collectBatches(this.acquire(this.plan(analyzed)), this.execution);
  }
}
