// One statement's view of the world, and the steps from its query to rows.

import { analyze, type Inputs } from '../analyzer/analyze.js';
import type { Names, Parameters } from '../analyzer/context.js';
import type { Trace } from '../cache/explanation.js';
import type { Settings } from '../core/settings.js';
import { type Plan, type View, viewIn } from '../logical/plan.js';
import type { ObjectName } from '../logical/statement.js';
import type { Query } from '../logical/syntax.js';
import { optimize } from '../optimizer/optimize.js';
import type { PhysicalQuery } from '../physical/plan.js';
import { planQuery } from '../physical/planner.js';
import type { Execution } from '../runtime/scheduler/execution.js';
import type { Engine } from './engine.js';
import { analyzeWithFrames } from './frame-analysis.js';
import { type NamedObject, NameLoader } from './name-loader.js';
import type { SessionState } from './session-state.js';

export class StatementContext {
  readonly settings: Settings;
  readonly loader: NameLoader;

  lastQuery: Readonly<{ analyzed: Plan; trace: Trace }> | undefined;
  /** Whether analysis asked for the time. `current_date` leaves no other trace. */
  hasReadClock = false;
  readonly #startTime = BigInt(Date.now()) * 1000n;

  constructor(
    readonly engine: Engine,
    readonly session: SessionState,
    readonly execution: Execution,
    readonly parameters: Parameters = new Map(),
    /** Set when filling a cache failed, so that the statement runs again without. */
    private readonly avoidsCache = false,
  ) {
    this.settings = avoidsCache ? session.settings.with('hearth.cache.reuse', 'false') : session.settings;
    this.loader = new NameLoader(engine, session);
  }

  /** The same statement, seeing what has been committed since it began. */
  refreshed(): StatementContext {
    return new StatementContext(this.engine, this.session, this.execution, this.parameters, this.avoidsCache);
  }

  require({ parts, span }: ObjectName): NamedObject {
    const object = this.loader.find(parts);
    if (!object) throw this.loader.notFound(parts, span);
    return object;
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

  /** `marked` becomes a View even if it is not cached. */
  async analyze(query: Query, marked?: Query): Promise<Plan> {
    return this.analyzeWith(await this.namesFor(query), query, marked);
  }

  analyzeWith(names: Names, query: Query, marked?: Query): Promise<Plan> {
    const inputs = this.analyzerInputs(names);
    return analyzeWithFrames((frames) => analyze(query, { ...inputs, frames }), this, marked);
  }

  async analyzeObject(object: NamedObject): Promise<View> {
    const resolved = await this.loader.load(object);
    const inputs = this.analyzerInputs(() => resolved);
    const plan = await analyzeWithFrames(
      (frames) => analyze({ kind: 'Table', name: [object.name] }, { ...inputs, frames }),
      this,
    );
    return viewIn(plan);
  }

  optimize(analyzed: Plan): Plan {
    const trace = this.engine.cache.match(analyzed, this.settings);
    this.lastQuery = { analyzed, trace };
    return optimize(trace.matched, this.settings.get('hearth.optimizer.enabled'));
  }

  plan(analyzed: Plan): PhysicalQuery {
    return planQuery(this.optimize(analyzed));
  }
}
