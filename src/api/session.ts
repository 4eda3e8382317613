// The entry point of the query API.

import type { RecordBatch } from 'apache-arrow';
import { DEFAULT_DATABASE } from '../catalog/definitions.js';
import { SqlError, toSqlError } from '../core/errors.js';
import { parseBytes, Settings } from '../core/settings.js';
import { type FrameQuery, frameOf } from '../logical/frame-syntax.js';
import { parseStatement } from '../parser/parse.js';
import type { StoragePage } from '../ui/server.js';
import { restoreCache } from './commands/cache.js';
import { SessionCatalog } from './dataframe/catalog.js';
import { Column, valueTerm } from './dataframe/column.js';
import { DataFrame } from './dataframe/dataframe.js';
import { type Argument, callOf } from './dataframe/function-calls.js';
import type { FunctionOptions, JavaScriptFunction } from './dataframe/local/javascript-function.js';
import { LocalBackend } from './dataframe/local/local-backend.js';
import { type LocalData, type LocalSchema, localRows } from './dataframe/local-rows.js';
import { DataFrameReader } from './dataframe/reader.js';
import { Engine, type MemoryUsage } from './engine.js';
import { parametersOf } from './parameters.js';
import type { Result, Row } from './results/result.js';
import { type SqlText, textAndParameters } from './sql-tag.js';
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
  readonly #backend: LocalBackend;

  private constructor(engine: Engine, settings: Settings) {
    this.#runner = new StatementRunner(engine, {
      settings,
      initialSettings: settings,
      database: DEFAULT_DATABASE,
      temporary: new Map(),
      history: [],
      functions: new Map(),
    });
    this.#backend = new LocalBackend(this.#runner);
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
  async query<R = Row>(statement: string | SqlText, options: QueryOptions = {}): Promise<Result<R>> {
    const [sql, params] = textAndParameters(statement, options.params);
    try {
      return (await this.#backend.run(parseStatement(sql, params), { ...options, params })) as Result<R>;
    } catch (error) {
      throw toSqlError(error).locate(sql);
    }
  }

  /** Runs one statement, computing its rows only a little ahead of the reader. */
  async *stream(statement: string | SqlText, options: QueryOptions = {}): AsyncGenerator<RecordBatch> {
    const [sql, params] = textAndParameters(statement, options.params);
    try {
      yield* this.#backend.stream(parseStatement(sql, params), { ...options, params });
    } catch (error) {
      throw toSqlError(error).locate(sql);
    }
  }

  /** A query as a lazy DataFrame. */
  sql(query: string | SqlText, options: Pick<QueryOptions, 'params'> = {}): DataFrame {
    const [sql, params] = textAndParameters(query, options.params);
    try {
      const statement = parseStatement(sql, params);
      if (statement.kind !== 'Query')
        throw new SqlError(
          'INVALID_ARGUMENT',
          'session.sql is lazy, and so takes only queries. Run this statement with await session.query(...).',
        );
      // The parser shares its trees, and this one's names will be bound.
      return this.#frame(structuredClone(statement.query), { sql, parameters: parametersOf(params) });
    } catch (error) {
      throw toSqlError(error).locate(sql);
    }
  }

  table(name: string): DataFrame {
    return this.read.table(name);
  }

  /** A BIGINT column `id` from `start` up to `end`. With one argument, from 0 up to that. */
  range(start: number | bigint, end?: number | bigint, step: number | bigint = 1, partitionCount?: number): DataFrame {
    const args = [
      ...(end === undefined ? [0, start] : [start, end]),
      step,
      ...(partitionCount === undefined ? [] : [partitionCount]),
    ];
    return this.#frame({ kind: 'TableFunction', name: 'range', args: args.map(valueTerm) });
  }

  /** From arrays, objects or an Arrow table. The data is copied. */
  createDataFrame(data: LocalData, schema?: LocalSchema): DataFrame {
    return this.#frame(localRows(data, schema, () => this.#backend.timeZone()));
  }

  get read(): DataFrameReader {
    return new DataFrameReader(this.#backend);
  }

  get catalog(): SessionCatalog {
    return new SessionCatalog(this.#backend);
  }

  /** `register` makes a function callable from this session's SQL, and gives its form for DataFrames. */
  readonly udf = {
    register: (name: string, implementation: JavaScriptFunction, options: FunctionOptions) => {
      const definitionName = this.#backend.registerFunction(name, implementation, options);
      return (...args: Argument[]) => new Column(callOf(definitionName, args));
    },
  };

  /** Where `checkpoint()` writes. By default that is the store. */
  setCheckpointDir(folder: string): void {
    this.#backend.setCheckpointDir(folder);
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

  #frame(step: FrameQuery['step'], source?: FrameQuery['source']): DataFrame {
    return new DataFrame(this.#backend, frameOf(step, [], source));
  }
}
