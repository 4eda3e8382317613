// What the `hearth` command needs of a session beyond the public API: rows as SQL values, and a look at its state.

import type { Session } from '../api/session.js';
import { adviceFor } from '../cache/advice/advisor.js';
import type { Advice } from '../cache/advice/scope.js';
import type { Entry } from '../cache/entry.js';
import type { QueryRecord } from '../cache/history.js';
import type { Snapshot } from '../catalog/catalog.js';
import { GLOBAL_DATABASE } from '../catalog/definitions.js';
import type { Output } from '../commands/output.js';
import { streamQuery } from '../commands/query.js';
import { runStatement } from '../commands/run.js';
import { toSqlError } from '../core/errors.js';
import type { Settings } from '../core/settings.js';
import type { Field } from '../core/types.js';
import { adviceScopeOf } from '../engine/advice-scope.js';
import type { Engine } from '../engine/engine.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { QueryOptions, StatementRunner } from '../engine/statement-runner.js';
import { outputOf } from '../logical/plan.js';
import { parseQuery, parseStatement } from '../parser/parse.js';

/** `name` has its database unless that is the current one. */
export type Relation = Readonly<{
  name: readonly string[];
  kind: 'table' | 'view' | 'temporary view';
  entry: Entry | undefined;
}>;

async function* outputsOf(sql: string, context: StatementContext): AsyncGenerator<Output> {
  const statement = parseStatement(sql);
  if (statement.kind === 'Query') yield* streamQuery(statement, context);
  else yield await runStatement(statement, context);
}

/** What the shell asks of a session, whether that is local or remote. */
export type Inspector = Pick<LocalInspector, keyof LocalInspector>;

export class LocalInspector {
  readonly #runner: StatementRunner;

  constructor(
    readonly session: Session,
    runner: StatementRunner,
  ) {
    this.#runner = runner;
  }

  get engine(): Engine {
    return this.#runner.engine;
  }

  /** Says in words where the session keeps its tables. */
  get place(): string {
    return this.engine.catalog.isDurable ? this.engine.catalog.store.folder : 'temporary store';
  }

  get settings(): Settings {
    return this.#runner.state.settings;
  }

  get lastQuery(): QueryRecord | undefined {
    return this.#runner.state.history.at(-1);
  }

  /** The tables and views that end with the session unless they are saved. */
  get volatileCatalog(): Snapshot | undefined {
    return this.engine.catalog.isDurable ? undefined : this.engine.catalog.snapshot;
  }

  /** Gives at least one output, and computes only a little ahead of the reader. */
  async *stream(sql: string, options: QueryOptions): AsyncGenerator<Output> {
    try {
      yield* this.#runner.stream({ ...options, subject: { sql } }, (context) => outputsOf(sql, context));
    } catch (error) {
      throw toSqlError(error).locate(sql);
    }
  }

  /** Unlike a stream, this can start over when a file changes, so `reduce` may be called again. */
  async reduce<T>(
    sql: string,
    options: QueryOptions,
    reduce: (outputs: AsyncIterable<Output>) => Promise<T>,
  ): Promise<T> {
    try {
      return (await this.#runner.run({ ...options, subject: { sql } }, (context) => reduce(outputsOf(sql, context))))
        .value;
    } catch (error) {
      throw toSqlError(error).locate(sql);
    }
  }

  /** Finds the query's columns without running it. */
  async schemaOf(sql: string): Promise<readonly Field[]> {
    return outputOf((await this.#runner.run({}, (context) => context.analyze(parseQuery(sql)))).value);
  }

  async advice(): Promise<Advice[]> {
    return (await this.#runner.run({}, (context) => adviceFor(adviceScopeOf(context)))).value;
  }

  async relations(): Promise<Relation[]> {
    const { engine, state } = this.#runner;
    const entries = new Map(engine.cache.entries.map((entry) => [entry.origin, entry]));
    const temporary = [...new Map([...engine.restoredViews, ...state.temporary]).values()].map(
      ({ id, name }): Relation => ({ name: [name], kind: 'temporary view', entry: entries.get(id) }),
    );
    const stored = [...engine.catalog.snapshot.objects.values()].map(
      ({ id, database, name, kind }): Relation => ({
        name: database === state.database && !state.temporary.has(name) ? [name] : [database, name],
        kind,
        entry: entries.get(id),
      }),
    );
    const global = [...engine.globalViews.values()].map(
      ({ id, name }): Relation => ({ name: [GLOBAL_DATABASE, name], kind: 'temporary view', entry: entries.get(id) }),
    );
    return [...stored, ...temporary, ...global].sort((a, b) => (`${a.name}` < `${b.name}` ? -1 : 1));
  }
}
