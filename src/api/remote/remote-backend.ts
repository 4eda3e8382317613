// Runs statements and DataFrames on a Spark cluster. It loads gRPC, so it is imported only for a remote session.
import type { RecordBatch } from 'apache-arrow';
import { toArrowBatch } from '../../columnar/arrow.js';
import { readerOf } from '../../columnar/values.js';
import type { Listing } from '../../commands/catalog-listings.js';
import { type Output, outputOfRows } from '../../commands/output.js';
import { SqlError } from '../../core/errors.js';
import { findNamed } from '../../core/names.js';
import { Settings } from '../../core/settings.js';
import { StorageLevel } from '../../core/storage-level.js';
import { timeZone } from '../../core/time-zone.js';
import { BOOLEAN, type Field, field, quoteIdentifier, STRING } from '../../core/types.js';
import { parametersOf } from '../../engine/parameters.js';
import type { QueryOptions } from '../../engine/statement-runner.js';
import { type FrameQuery, frameOf, isOrderedByKeys } from '../../logical/frame-syntax.js';
import type { Statement, StatementOf } from '../../logical/statement.js';
import type { QualifiedName, Term } from '../../logical/syntax.js';
import { type Endpoint, parseConnectionString } from '../../remote/connection-string.js';
import { nameSql } from '../../remote/expressions.js';
import { Operation } from '../../remote/operation.js';
import type { Message, Operator } from '../../remote/protocol.js';
import { sqlRelation } from '../../remote/sql.js';
import type { Metrics } from '../../runtime/scheduler/execution.js';
import type { ActionOptions, Backend, CheckpointRequest, WriteRequest } from '../dataframe/backend.js';
import type { TakenRows } from '../inserted-rows.js';
import { Result } from '../results/result.js';
import { Cluster } from './cluster.js';
import { FramePlans } from './frame-plans.js';
import { insertCommandOf } from './insert.js';
import { assertClusterFrame, assertClusterSetting, assertClusterStatement, localOnly } from './local-only.js';
import { metricsOf } from './metrics.js';
import { shellLinesOf } from './shell-lines.js';
import { reboundName, sqlOf, tryParse } from './statements.js';
import { StorageLevels } from './storage-levels.js';

const ZONE = 'spark.sql.session.timeZone';
const DEFAULT_LEVEL = 'spark.sql.defaultCacheStorageLevel';
const MAY_CHANGE_SETTINGS = new Set<Statement['kind']>(['Set', 'SetTimeZone', 'Reset', 'Execute']);
const SESSION_DEFAULTS = [
  // The server's cache of plans would keep old listings of files.
  ['spark.connect.session.planCache.enabled', 'false'],
  // A chain of steps arrives at once, and each takes the analyzer a round.
  ['spark.sql.analyzer.maxIterations', '2000'],
] as const;

type Part = Output & Readonly<{ operators?: readonly Operator[] }>;

async function wholeOf(stream: AsyncIterable<Part>): Promise<Part> {
  const parts: Part[] = [];
  for await (const part of stream) parts.push(part);
  return { ...parts.at(-1)!, batches: parts.flatMap(({ batches }) => batches) };
}

export class RemoteBackend implements Backend {
  /** Hearth's own settings, and those of the cluster's that the client must know, such as the time zone. */
  settings: Settings;
  readonly #endpoint: Endpoint;
  readonly #initialSettings: Settings;
  readonly #cluster: Cluster;
  readonly #plans: FramePlans;
  readonly #levels: StorageLevels;

  private constructor(endpoint: Endpoint, settings: Settings) {
    this.#endpoint = endpoint;
    this.#initialSettings = settings;
    this.settings = settings;
    this.#cluster = new Cluster(endpoint, settings);
    this.#plans = new FramePlans(this.#cluster);
    this.#levels = new StorageLevels(this.#cluster.spark, this.#plans);
  }

  static async open(connectionString: string, given: Settings): Promise<RemoteBackend> {
    const endpoint = parseConnectionString(connectionString, process.env.SPARK_CONNECT_AUTHENTICATE_TOKEN);

    // Without a choice the zone is this machine's, as it is locally.
    const settings = new Settings(new Map([...SESSION_DEFAULTS, [ZONE, given.get(ZONE)], ...given.explicit]));
    const backend = new RemoteBackend(endpoint, settings);
    try {
      await backend.#cluster.run(undefined, async () => {});
      if (!backend.isHearth) for (const key of given.explicit.keys()) assertClusterSetting(key);
      return backend;
    } catch (error) {
      await backend.close();
      throw error;
    }
  }

  get address(): string {
    return this.#endpoint.address;
  }

  /** Whether the server is Hearth's, which has all of Hearth's statements and settings. */
  get isHearth(): boolean {
    return this.#cluster.spark.isHearth;
  }

  newSession(): RemoteBackend {
    this.#cluster.assertOpen();
    const backend = new RemoteBackend({ ...this.#endpoint, sessionId: undefined }, this.#initialSettings);
    backend.#cluster.spark.isHearth = this.isHearth;
    return backend;
  }

  close(): Promise<void> {
    return this.#cluster.close();
  }

  admit(frame: FrameQuery): FrameQuery {
    if (!this.isHearth) assertClusterFrame(frame);
    this.#plans.admit(frame);
    return frame;
  }

  timeZone() {
    return timeZone(this.settings.get(ZONE));
  }

  schema(frame: FrameQuery): Promise<readonly Field[]> {
    return this.#cluster.run(undefined, (signal) => this.#cluster.spark.schemaOf(this.#plans.of(frame), signal));
  }

  async run(statement: Statement | string, options: QueryOptions = {}): Promise<Result> {
    const startedAt = performance.now();
    const { operators = [], ...output } = await wholeOf(this.outputs(statement, options));
    return new Result(output, metricsOf(operators, performance.now() - startedAt), this.settings);
  }

  async *stream(statement: Statement | string, options: QueryOptions = {}): AsyncGenerator<RecordBatch> {
    for await (const { schema, batches } of this.outputs(statement, options))
      for (const batch of batches) yield toArrowBatch(batch, schema);
  }

  /** Gives at least one output, so that a result without rows still has its schema. */
  outputs(statement: Statement | string, options: QueryOptions): AsyncGenerator<Part> {
    if (typeof statement === 'string') return this.#sqlOutputs(statement, options);
    if (statement.kind === 'Explain') return this.#explanation(statement);
    if (statement.kind !== 'Query') return this.#sqlOutputs(sqlOf(statement), options);
    return this.#cluster.stream(options.signal, (signal) => {
      const root = this.#plans.of(statement.query as FrameQuery);
      return this.#parts(new Operation(this.#cluster.spark, { root }, { ...options, signal }));
    });
  }

  async write(
    frame: FrameQuery,
    { target, mode, ...request }: WriteRequest,
    options: ActionOptions = {},
  ): Promise<Metrics> {
    const startedAt = performance.now();
    const place =
      target.kind === 'path'
        ? { path: target.path }
        : {
            table: {
              name: nameSql(target.name),
              method: target.kind === 'insertInto' ? 'INSERT_INTO' : 'SAVE_AS_TABLE',
            },
          };
    const input =
      target.kind === 'insertInto' && isOrderedByKeys(frame) ? await this.#orderedLike(target.name, frame) : frame;
    return this.#cluster.run(options.signal, async (signal) => {
      const write = { ...request, ...place, input: this.#plans.of(input), mode: mode.toUpperCase() };
      const { operation } = await this.#cluster.complete(
        { command: { write } },
        { ...options, signal, mayWrite: true },
      );
      return metricsOf(operation.operators, performance.now() - startedAt);
    });
  }

  async insert(table: string, rows: TakenRows, options: ActionOptions): Promise<Metrics> {
    if (!this.isHearth) throw localOnly('insert()');
    const startedAt = performance.now();
    const root = { read: { table: { name: table } } };
    return this.#cluster.run(options.signal, async (signal) => {
      const columns = await this.#cluster.spark.schemaOf(root, signal);
      const command = insertCommandOf(table, rows, columns, () => this.timeZone());
      const { operation } = await this.#cluster.complete({ command }, { ...options, signal, mayWrite: true });
      return metricsOf(operation.operators, performance.now() - startedAt);
    });
  }

  /** The frame with its columns in the order of a table's, since Spark inserts by position. */
  async #orderedLike(name: QualifiedName, frame: FrameQuery): Promise<FrameQuery> {
    const table = frameOf({ kind: 'Table', name }, []);
    this.admit(table);
    const [columns, given] = await Promise.all([this.schema(table), this.schema(frame)]);
    const extra = given.find((column) => !findNamed(columns, column.name));
    if (extra)
      throw new SqlError(
        'INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS',
        `The table has no column \`${extra.name}\` to fill.`,
      );
    const items = columns.map((column): Term => ({ kind: 'Name', parts: [column.name] }));
    const ordered = frameOf({ kind: 'Select', from: frame, items }, [frame]);
    this.admit(ordered);
    return ordered;
  }

  createView(name: string, frame: FrameQuery, replaces: boolean): void {
    const protect = this.#plans.protectReaders(name);
    this.#cluster.defer(async (signal) => {
      await protect(signal);
      const createView = { input: this.#plans.of(frame), name: quoteIdentifier(name), replaces };
      await this.#cluster.complete({ command: { createView } }, { signal });
      await this.#levels.refresh();
    });
  }

  dropView(name: string): Promise<boolean> {
    const protect = this.#plans.protectReaders(name);
    return this.#cluster.run(undefined, async (signal) => {
      await protect(signal);
      const existed = await this.#askCatalog({ dropView: { text: name } }, signal);
      await this.#levels.refresh();
      return existed;
    });
  }

  persist(frame: FrameQuery, level = this.settings.get(DEFAULT_LEVEL)): void {
    this.#cluster.defer(async (signal) => {
      try {
        await this.#plans.fixSeeds(frame, signal);
        await this.#cluster.spark.analyze({ persist: { relation: this.#plans.of(frame), level } }, signal);
      } finally {
        await this.#levels.refresh([frame]);
      }
    });
    this.#levels.expect(frame, level);
  }

  storageLevel(frame: FrameQuery): StorageLevel {
    return this.#levels.of(frame);
  }

  async unpersist(frame: FrameQuery): Promise<void> {
    this.#levels.forget(frame);
    if (this.#cluster.isClosed) return;
    // Deferred, so that it comes before later statements even if it is not awaited.
    this.#cluster.defer((signal) =>
      this.#cluster.spark.analyze({ unpersist: { relation: this.#plans.of(frame), blocks: true } }, signal),
    );
    await this.#cluster.run(undefined, () => this.#levels.refresh());
  }

  isTableCached(name: QualifiedName): Promise<boolean> {
    return this.#cluster.run(undefined, (signal) => this.#askCatalog({ isCached: { text: nameSql(name) } }, signal));
  }

  list({ subject, ...fields }: Listing): Promise<Result> {
    return this.#cluster.run(undefined, async (signal) => {
      const { output } = await this.#cluster.complete({ root: { catalog: { [subject]: fields } } }, { signal });
      return new Result(output, metricsOf([], 0), this.settings);
    });
  }

  setting(key: string): Promise<string | undefined> {
    return this.#cluster.run(undefined, () => this.#cluster.spark.get(key));
  }

  changeSetting(key: string, given: string | undefined): Promise<void> {
    const { spark } = this.#cluster;
    const value = given ?? this.#initialSettings.explicit.get(key);
    return this.#cluster.run(undefined, async () => {
      if (!this.isHearth) assertClusterSetting(key);
      await (value === undefined ? spark.unset(key) : spark.set([[key, value]]));
      await this.#learnSettings();
    });
  }

  /** The folder is the cluster's own `spark.checkpoint.dir`, which no client can change. */
  setCheckpointDir(_folder: string): void {}

  checkpoint(frame: FrameQuery, { isEager, level }: CheckpointRequest): Promise<FrameQuery['step']> {
    return this.#cluster.run(undefined, async (signal) => {
      const input = this.#plans.of(frame);
      const save = (localLevel: StorageLevel | undefined) =>
        this.#cluster.complete(
          { command: { checkpoint: { input, isEager, isLocal: !!localLevel, level: localLevel } } },
          { signal },
        );
      // A cluster without a folder for checkpoints keeps them on its executors' disks.
      const { operation } = await save(level).catch((error) => {
        if (error instanceof SqlError && /checkpoint directory has not been set/i.test(error.reason))
          return save(StorageLevel.DISK_ONLY);
        throw error;
      });
      const relation = {
        name: undefined,
        level: level ?? StorageLevel.DISK_ONLY,
        identity: operation.checkpointId!,
        schema: [],
        statistics: () => ({ rowCount: 0, columns: [] }),
      };
      return { kind: 'Checkpoint', relation };
    });
  }

  async *#parts(operation: Operation): AsyncGenerator<Part> {
    for await (const batch of operation.batches()) yield { schema: operation.schema, batches: [batch] };
    yield { schema: operation.schema, batches: [], operators: operation.operators };
  }

  async *#sqlOutputs(sql: string, options: QueryOptions): AsyncGenerator<Part> {
    const statement = tryParse(sql, options.params);
    if (statement && !this.isHearth) assertClusterStatement(statement);
    const { text, root } = sqlRelation(sql, parametersOf(options.params));
    const rebound = reboundName(statement);
    const protect = rebound === undefined ? undefined : this.#plans.protectReaders(rebound);
    if (protect) this.#cluster.defer(protect);
    const mayWrite = statement?.kind !== 'Query';
    const run = (signal: AbortSignal) =>
      this.#parts(new Operation(this.#cluster.spark, { root }, { ...options, signal, mayWrite, sql: text }));
    const catchUp = () => this.#catchUp(statement, sql);
    try {
      yield* this.#cluster.stream(options.signal, async function* (signal) {
        if (!mayWrite) return yield* run(signal);
        if (!statement) {
          // It may be a command, which has run by the time that it gives anything, or a query of any size.
          let isBehind = true;
          for await (const part of run(signal)) {
            if (isBehind) await catchUp();
            isBehind = false;
            yield part;
          }
          return;
        }
        const whole = await wholeOf(run(signal));
        await catchUp();
        yield { ...whole, shellLines: shellLinesOf(statement, whole) };
      });
    } catch (error) {
      throw error instanceof SqlError ? error.locate(text) : error;
    }
  }

  async #learnSettings(): Promise<void> {
    for (const key of [ZONE, DEFAULT_LEVEL])
      this.settings = this.settings.with(key, (await this.#cluster.spark.get(key))!);
  }

  /** Learns what a command did to the settings and the cache. */
  async #catchUp(statement: Statement | undefined, sql: string): Promise<void> {
    const { spark } = this.#cluster;
    if (statement?.kind === 'Reset')
      await spark.set([...this.#initialSettings.explicit].filter(([key]) => key === (statement.key ?? key)));
    if (statement ? MAY_CHANGE_SETTINGS.has(statement.kind) : /^\s*(re)?set\b/im.test(sql)) await this.#learnSettings();
    await this.#levels.refresh();
    if (statement?.kind !== 'Cache') return;
    const table = frameOf({ kind: 'Table', name: statement.name.parts }, []);
    this.#levels.expect(table, this.settings.get(DEFAULT_LEVEL));
    await this.#levels.refresh([table]);
  }

  async *#explanation({ mode, statement }: StatementOf<'Explain'>): AsyncGenerator<Part> {
    if (mode === 'analyze' && !this.isHearth) throw localOnly('EXPLAIN ANALYZE');
    const { explain } = await this.#cluster.run(undefined, (signal) => {
      const root = this.#plans.of((statement as StatementOf<'Query'>).query as FrameQuery);
      return this.#cluster.spark.analyze({ explain: { plan: { root }, mode: mode.toUpperCase() } }, signal);
    });
    yield outputOfRows([field('plan', STRING, false)], [[explain.text]]);
  }

  async #askCatalog(catalog: Message, signal: AbortSignal): Promise<boolean> {
    const { output } = await this.#cluster.complete({ root: { catalog } }, { signal });
    return readerOf(output.batches[0].columns[0], BOOLEAN)(0) === true;
  }
}
