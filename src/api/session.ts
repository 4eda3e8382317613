// The entry point of the query API.
import type { RecordBatch } from 'apache-arrow';
import { DEFAULT_DATABASE } from '../catalog/definitions.js';
import { toArrowBatch } from '../columnar/arrow.js';
import { SqlError, toSqlError } from '../core/errors.js';
import { parseBytes, Settings } from '../core/settings.js';
import { outputOf } from '../logical/plan.js';
import { parseStatement } from '../parser/parse.js';
import { streamBatches } from '../runtime/stages.js';
import type { StoragePage } from '../ui/server.js';
import { restoreCache } from './commands/cache.js';
import { runStatement } from './commands/run.js';
import { Engine, type MemoryUsage } from './engine.js';
import { Result, type Row } from './results/result.js';
import { type QueryOptions, StatementRunner } from './statement-runner.js';

export type SessionOptions = Readonly<{
  /** The store's folder. Without it the store is temporary, and is removed on close. */
  path?: string;
  /** Bytes, or text such as `'4GB'`. The cache and running queries share it. */
  memory?: number | string;
  threads?: number;
  settings?: Readonly<Record<string, string | number | boolean>>;
}>;

function positive(value: number | undefined, what: string): number {
  if (value !== undefined && Number.isInteger(value) && value > 0) return value;
  throw new SqlError('INVALID_ARGUMENT', `The option ${what}.`);
}

export class Session {
  readonly #runner: StatementRunner;

  private constructor(engine: Engine, settings: Settings) {
    this.#runner = new StatementRunner(engine, {
      settings,
      initialSettings: settings,
      database: DEFAULT_DATABASE,
      temporary: new Map(),
      history: [],
    });
  }

  static async open({ path, memory, threads, settings: given = {} }: SessionOptions = {}): Promise<Session> {
    const settings = Object.entries(given).reduce(
      (all, [name, value]) => all.with(name, String(value)),
      new Settings(),
    );
    const engine = new Engine({
      path,
      settings,
      memoryBytes:
        memory === undefined
          ? undefined
          : positive(parseBytes(String(memory)), `memory is '${memory}', not a size such as '4GB'`),
      threads:
        threads === undefined ? undefined : positive(threads, `threads is ${threads}, not a whole number above 0`),
    });
    const session = new Session(engine, settings);
    if (path !== undefined) await session.#runner.run({}, restoreCache);
    return session;
  }

  /** Runs one statement, and holds all of its rows. */
  async query<R = Row>(sql: string, options: QueryOptions = {}): Promise<Result<R>> {
    const { settings } = this.#runner.state;
    try {
      const statement = parseStatement(sql, options.params);
      const { value, metrics } = await this.#runner.run(options, (context) => runStatement(statement, context));
      return new Result(value, metrics, settings);
    } catch (error) {
      throw toSqlError(error).locate(sql);
    }
  }

  /** Runs one statement, computing its rows only a little ahead of the reader. */
  async *stream(sql: string, options: QueryOptions = {}): AsyncGenerator<RecordBatch> {
    try {
      const statement = parseStatement(sql, options.params);
      yield* this.#runner.stream(options, async function* (context) {
        const analyzed = statement.kind === 'Query' ? await context.analyze(statement.query) : undefined;
        const { schema, batches } = analyzed
          ? { schema: outputOf(analyzed), batches: streamBatches(context.plan(analyzed), context.execution) }
          : await runStatement(statement, context);
        for await (const batch of batches) yield toArrowBatch(batch, schema);
      });
    } catch (error) {
      throw toSqlError(error).locate(sql);
    }
  }

  /** How the store's memory budget is being used. */
  memoryUsage(): MemoryUsage {
    return this.#runner.engine.memoryUsage();
  }

  /** Serves the Storage page on 127.0.0.1 until it or the session is closed. Without `port`, any free one is used. */
  async serveUi({ port }: Readonly<{ port?: number }> = {}): Promise<StoragePage> {
    return (await import('./status/serve.js')).serveUi(this.#runner, port);
  }

  /** @internal For the `hearth` command. */
  static runnerOf(session: Session): StatementRunner {
    return session.#runner;
  }

  /** A session that shares the tables and the cache, but has its own temporary views and settings. */
  newSession(): Session {
    this.#runner.assertOpen();
    return new Session(this.#runner.engine, this.#runner.state.initialSettings);
  }

  /** Refuses new statements, waits briefly for running ones, then cancels them. The store closes with its last session. */
  close(): Promise<void> {
    return this.#runner.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
