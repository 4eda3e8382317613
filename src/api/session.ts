// The entry point of the query API.

import { setImmediate } from 'node:timers/promises';
import type { RecordBatch } from 'apache-arrow';
import { Catalog } from '../catalog/catalog.js';
import { backUpStore } from '../commands/backup.js';
import { restoreCache } from '../commands/cache-records.js';
import { SqlError, toSqlError } from '../core/errors.js';
import { parseBytes, Settings } from '../core/settings.js';
import { Engine, type MemoryUsage } from '../engine/engine.js';
import type { ParametersIn } from '../engine/parameters.js';
import { parametersOf } from '../engine/parameters.js';
import { ProgressListener } from '../engine/progress-listener.js';
import { type RestrictionOptions, Restrictions } from '../engine/restrictions.js';
import { newSessionState } from '../engine/session-state.js';
import { type QueryOptions, StatementRunner } from '../engine/statement-runner.js';
import { type FrameQuery, frameOf } from '../logical/frame-syntax.js';
import { prepareGrammar } from '../parser/grammar.js';
import { parseStatement } from '../parser/parse.js';
import type { Metrics } from '../runtime/scheduler/execution.js';
import type { StoragePage } from '../ui/server.js';
import type { ActionOptions } from './dataframe/backend.js';
import { SessionCatalog } from './dataframe/catalog.js';
import { Column, valueTerm } from './dataframe/column.js';
import { SessionConf } from './dataframe/conf.js';
import { DataFrame } from './dataframe/dataframe.js';
import { type Argument, callOf } from './dataframe/function-calls.js';
import type { FunctionFor } from './dataframe/local/function-arguments.js';
import type { FunctionOptions, JavaScriptFunction } from './dataframe/local/javascript-function.js';
import { LocalBackend } from './dataframe/local/local-backend.js';
import { type LocalData, type LocalSchema, localRows } from './dataframe/local-rows.js';
import { DataFrameReader } from './dataframe/reader.js';
import type { InsertedRows } from './inserted-rows.js';
import { takenRows } from './inserted-rows.js';
import { ACTION_OPTIONS, ANY_VALUE, checkOptions, type OptionRules } from './option-checks.js';
import { localOnly } from './remote/local-only.js';
import type { RemoteBackend } from './remote/remote-backend.js';
import type { Result, Row } from './results/result.js';
import type { ConnectServer, ServeOptions } from './serve-options.js';
import { checkedServeOptions, checkPort } from './serve-options.js';
import { type SqlText, textAndParameters } from './sql-tag.js';

export type SessionOptions = RestrictionOptions &
  Readonly<{
    /** The store's folder. Without it the store is temporary, and is removed on close. */
    path?: string;
    /** Bytes, or text such as `'4GB'`. The cache and running queries share it. */
    memory?: number | string;
    threads?: number;
    /** A connection string such as `'sc://host:15002'`. Everything then runs on that Spark cluster. */
    remote?: string;
    settings?: Readonly<Record<string, string | number | boolean>>;
  }>;

const SESSION_OPTIONS: OptionRules<SessionOptions> = {
  path: ANY_VALUE,
  memory: ANY_VALUE,
  threads: ANY_VALUE,
  remote: ANY_VALUE,
  settings: ANY_VALUE,
  readOnly: ANY_VALUE,
  allowedPaths: ANY_VALUE,
  queryTimeoutMs: ANY_VALUE,
};
const QUERY_OPTIONS: OptionRules<QueryOptions> = { params: ANY_VALUE, ...ACTION_OPTIONS };

function positive(value: number | undefined, what: string): number {
  if (value !== undefined && Number.isInteger(value) && value > 0) return value;
  throw new SqlError('INVALID_ARGUMENT', `The option ${what}.`);
}

const localBackend = (engine: Engine, settings: Settings) =>
  new LocalBackend(new StatementRunner(engine, newSessionState(settings)));

export class Session {
  readonly #backend: LocalBackend | RemoteBackend;

  readonly #servers = new Set<ConnectServer>();

  private constructor(backend: LocalBackend | RemoteBackend) {
    this.#backend = backend;
  }

  static async open(options: SessionOptions = {}): Promise<Session> {
    checkOptions('Session.open', options, SESSION_OPTIONS);
    const { path, memory, threads, remote, settings: given = {}, readOnly, allowedPaths, queryTimeoutMs } = options;
    const settings = Object.entries(given).reduce(
      (all, [name, value]) => all.with(name, String(value)),
      new Settings(),
    );
    const restrictions = new Restrictions({ readOnly, allowedPaths, queryTimeoutMs }, settings);
    if (remote !== undefined) {
      if (restrictions.isAnySet)
        throw localOnly(
          'Each of readOnly, allowedPaths and queryTimeoutMs',
          'Only the cluster can restrict what runs on it.',
        );
      if (path !== undefined) throw localOnly('A store folder', 'Its tables are those of the cluster.');
      return new Session(await (await import('./remote/remote-backend.js')).RemoteBackend.open(remote, settings));
    }
    const memoryBytes =
      memory === undefined
        ? undefined
        : positive(parseBytes(String(memory)), `memory is '${memory}', not a size such as '4GB'`);
    if (threads !== undefined) positive(threads, `threads is ${threads}, not a whole number above 0`);
    const catalog = await Catalog.open(path, () => settings.get('spark.sql.session.timeZone'));
    const engine = new Engine({ catalog, settings, restrictions, memoryBytes, threads });
    const backend = localBackend(engine, settings);
    // So that the first statement's time, and its timeout, do not include it.
    await setImmediate();
    prepareGrammar();
    if (path !== undefined) await backend.runner.run({}, restoreCache);
    return new Session(backend);
  }

  /** Runs one statement, and holds all of its rows. */
  async query<R = Row, P extends ParametersIn<P> = object>(
    statement: string | SqlText,
    options: QueryOptions<P> = {},
  ): Promise<Result<R>> {
    checkOptions('query', options, QUERY_OPTIONS);
    const [sql, params] = textAndParameters(statement, options.params);
    const listener = new ProgressListener(options.onProgress);
    try {
      return (await this.#backend.run(sql, { ...options, params, onProgress: listener.tell })) as Result<R>;
    } catch (error) {
      listener.rethrow();
      throw toSqlError(error).locate(sql);
    }
  }

  /** Runs one statement, computing its rows only a little ahead of the reader. */
  async *stream<P extends ParametersIn<P> = object>(
    statement: string | SqlText,
    options: QueryOptions<P> = {},
  ): AsyncGenerator<RecordBatch> {
    checkOptions('stream', options, QUERY_OPTIONS);
    const [sql, params] = textAndParameters(statement, options.params);
    const listener = new ProgressListener(options.onProgress);
    try {
      yield* this.#backend.stream(sql, { ...options, params, onProgress: listener.tell });
    } catch (error) {
      listener.rethrow();
      throw toSqlError(error).locate(sql);
    }
  }

  /** Adds objects, by the names of their keys, or an Arrow table. When it resolves, all of the rows are stored. */
  async insert(table: string, rows: InsertedRows, options: ActionOptions = {}): Promise<Metrics> {
    checkOptions('insert', options, ACTION_OPTIONS);

    if (typeof table !== 'string') throw new SqlError('INVALID_ARGUMENT', 'insert takes the name of a table first.');
    return this.#backend.insert(table, takenRows(rows), options);
  }

  /** Copies the store, as it is now, into a folder that `Session.open` can open. Writers go on meanwhile. */
  async backup(folder: string, options: ActionOptions = {}): Promise<void> {
    checkOptions('backup', options, ACTION_OPTIONS);
    const subject = { description: `Backup to ${folder}` };
    await this.#local('backup()').runner.run({ ...options, subject }, (context) => backUpStore(folder, context));
  }

  /** A query as a lazy DataFrame. */
  sql<P extends ParametersIn<P> = object>(
    query: string | SqlText,
    options: Pick<QueryOptions<P>, 'params'> = {},
  ): DataFrame {
    checkOptions('sql', options, { params: ANY_VALUE });
    const [sql, params] = textAndParameters(query, options.params);
    try {
      const statement = parseStatement(sql, params);
      if (statement.kind !== 'Query')
        throw new SqlError(
          'INVALID_ARGUMENT',
          'session.sql is lazy, and so takes only queries. Run this statement with await session.query(...).',
        );
      return this.#frame(statement.query, { sql, parameters: parametersOf(params) });
    } catch (error) {
      if (this.#backend instanceof LocalBackend) this.#backend.runner.log.noteRefused(sql, error);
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

  get conf(): SessionConf {
    return new SessionConf(this.#backend);
  }

  /** `register` makes a function callable from this session's SQL, and gives its form for DataFrames. */
  readonly udf = {
    register: <const O extends FunctionOptions>(
      name: string,
      implementation: FunctionFor<O>,
      options: O & { [Name in Exclude<keyof O, keyof FunctionOptions>]: never },
    ) => {
      const definitionName = this.#local('A JavaScript function').registerFunction(
        name,
        implementation as JavaScriptFunction,
        options,
      );
      return (...args: Argument[]) => new Column(callOf(definitionName, args));
    },
  };

  /** Where `checkpoint()` writes. By default that is the store. */
  setCheckpointDir(folder: string): void {
    this.#backend.setCheckpointDir(folder);
  }

  /** How the store's memory budget is being used. */
  memoryUsage(): MemoryUsage {
    return this.#local('memoryUsage()').runner.engine.memoryUsage();
  }

  /** Serves the Storage page on 127.0.0.1 until it or the session is closed. Without `port`, any free one is used. */
  async serveUi(options: Readonly<{ port?: number }> = {}): Promise<StoragePage> {
    checkOptions('serveUi', options, { port: ANY_VALUE });
    const { port = 0 } = options;
    checkPort(port);
    return (await import('../ui/serve.js')).serveUi(this.#local('The Storage page').runner, port);
  }

  /** Serves Spark Connect until the server or the session is closed. Each client gets what `newSession()` would give. */
  async serve(options: ServeOptions = {}): Promise<ConnectServer> {
    const checked = checkedServeOptions(options);
    const { runner } = this.#local('serve()');
    // biome-ignore lint/style/noRestrictedImports: The server is built on this folder, and is only started from here.
    const server = await (await import('../server/serve.js')).serve(runner, checked);
    this.#servers.add(server);
    return server;
  }

  /** @internal For the `hearth` command. */
  static backendOf(session: Session): LocalBackend | RemoteBackend {
    return session.#backend;
  }

  /** A session that shares the tables and the cache, but has its own temporary views and settings. */
  newSession(): Session;
  newSession(options?: object): Session {
    checkOptions('newSession', options, {});
    if (!(this.#backend instanceof LocalBackend)) return new Session(this.#backend.newSession());
    const { runner } = this.#backend;
    runner.assertOpen();
    return new Session(localBackend(runner.engine, runner.state.initialSettings));
  }

  /** Refuses new statements, waits briefly for running ones, then cancels them. The store closes with its last session. */
  async close(): Promise<void> {
    await Promise.all([this.#backend.close(), ...[...this.#servers].map((server) => server.close())]);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #local(feature: string): LocalBackend {
    if (this.#backend instanceof LocalBackend) return this.#backend;
    throw localOnly(feature);
  }

  #frame(step: FrameQuery['step'], source?: FrameQuery['source']): DataFrame {
    return new DataFrame(this.#backend, frameOf(step, [], source));
  }
}
