// Runs statements and DataFrames in this process.

import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import type { RecordBatch } from 'apache-arrow';
import { rootContext } from '../../../analyzer/analyze.js';
import type { Context } from '../../../analyzer/context.js';
import { type AnalyzedFrame, visibleColumns } from '../../../analyzer/context.js';
import { analyzeFrame, analyzeStep } from '../../../analyzer/frames/frames.js';
import { toArrowBatch } from '../../../columnar/arrow.js';
import type { Listing } from '../../../commands/catalog-listings.js';
import { isTableCached, listCatalog } from '../../../commands/catalog-listings.js';
import { insertBatches } from '../../../commands/insert.js';
import { streamQuery } from '../../../commands/query.js';
import { runStatement } from '../../../commands/run.js';
import { displaceRestored, frameViewOf, setTemporary } from '../../../commands/temporary.js';
import { SqlError, toSqlError } from '../../../core/errors.js';
import { StorageLevel } from '../../../core/storage-level.js';
import { timeZone } from '../../../core/time-zone.js';
import type { Field } from '../../../core/types.js';
import { createCheckpoint } from '../../../engine/checkpoints.js';
import { NameLoader } from '../../../engine/name-loader.js';
import { persistFrame, unpersistEqual } from '../../../engine/persist.js';
import type { StatementContext } from '../../../engine/statement-context.js';
import type { QueryOptions, StatementRunner } from '../../../engine/statement-runner.js';
import { subjectOf, subjectOfFrame, subjectOfInsert, subjectOfWrite } from '../../../engine/subject.js';
import { addFunction } from '../../../functions/registry.js';
import { type FrameQuery, isOrderedByKeys, needsListedValues } from '../../../logical/frame-syntax.js';
import type { Statement } from '../../../logical/statement.js';
import { framesAmong, type QualifiedName, readsTables, tablesIn } from '../../../logical/syntax.js';
import { parseName, parseStatement } from '../../../parser/parse.js';
import type { Metrics } from '../../../runtime/scheduler/execution.js';
import type { TakenRows } from '../../inserted-rows.js';
import { batchSourceOf } from '../../inserted-rows.js';
import { Result } from '../../results/result.js';
import type { ActionOptions, Backend, CheckpointRequest, WriteRequest } from '../backend.js';
import { defineJavaScriptFunction, type FunctionOptions, type JavaScriptFunction } from './javascript-function.js';
import { writeFrame } from './write.js';

/** Whether a step can be analyzed without loading a table or running a query. */
const standsAlone = (frame: FrameQuery) => !readsTables(frame.step) && !needsListedValues(frame);

async function parsed(
  given: Statement | string,
  { params }: QueryOptions,
  context: StatementContext,
): Promise<Statement> {
  const statement = typeof given === 'string' ? parseStatement(given, params) : given;
  await context.execution.pause();
  return statement;
}

export class LocalBackend implements Backend {
  /** The frames whose columns are known without reading anything. */
  readonly #known = new WeakMap<FrameQuery, AnalyzedFrame>();
  #checkpointFolder: string | undefined;

  constructor(readonly runner: StatementRunner) {}

  admit(given: FrameQuery): FrameQuery {
    const loader = new NameLoader(this.runner.engine, this.runner.state);
    const frame =
      given.source || given.step.kind === 'Table' ? { ...given, binding: loader.bindingFor(tablesIn(given)) } : given;
    try {
      this.#analyzeIfKnown(frame, loader);
    } catch (error) {
      throw toSqlError(error);
    }
    return frame;
  }

  /** For analyzing what names no table, and so needs no statement. */
  contextWithoutTables(loader = new NameLoader(this.runner.engine, this.runner.state)): Context {
    const { state } = this.runner;
    const startTime = BigInt(Date.now()) * 1000n;
    return rootContext({
      ...state,
      routines: loader.routinesAt(state.database, true),
      sessionVariables: state.variables,
      names({ name }) {
        throw loader.notFound(name);
      },
      parameters: new Map(),
      startTime: () => startTime,
    });
  }

  #analyzeIfKnown(frame: FrameQuery, loader: NameLoader): void {
    const inputs = frame.inputs.flatMap((input) => this.#known.get(input) ?? []);
    if (inputs.length < frame.inputs.length || !standsAlone(frame)) return;
    const context = this.contextWithoutTables(loader);
    if (frame.step.kind === 'Join') {
      // Both sides may come from one frame, and must not share its columns.
      const shorter = Number(frame.inputs[0].depth >= frame.inputs[1].depth);
      if (!framesAmong([frame.inputs[shorter]]).every(standsAlone)) return;
      inputs[shorter] = analyzeFrame(frame.inputs[shorter], context);
    }
    this.#known.set(frame, analyzeStep(frame, inputs, context));
  }

  timeZone() {
    return timeZone(this.runner.state.settings.get('spark.sql.session.timeZone'));
  }

  schema(frame: FrameQuery): Promise<readonly Field[]> {
    return this.#inStatement(async (context) => {
      const inputs = context.analyzerInputs(await context.loader.namesFor(frame));
      const pivotValues = await context.pivots.valuesFor(frame, inputs);
      const analyzed = analyzeFrame(frame, rootContext({ ...inputs, pivotValues }));
      this.#known.set(frame, analyzed);
      return visibleColumns(analyzed.relation).map(({ name, column: { type, nullable } }) => ({
        name,
        type,
        nullable,
      }));
    });
  }

  async run(given: Statement | string, options: QueryOptions = {}): Promise<Result> {
    const { settings } = this.runner.state;
    const { value, metrics } = await this.runner.run({ ...options, subject: subjectOf(given) }, async (context) =>
      runStatement(await parsed(given, options, context), context),
    );
    return new Result(value, metrics, settings);
  }

  stream(given: Statement | string, options: QueryOptions = {}): AsyncGenerator<RecordBatch> {
    return this.runner.streamToProgram({ ...options, subject: subjectOf(given) }, async function* (context) {
      const statement = await parsed(given, options, context);
      const outputs =
        statement.kind === 'Query' ? streamQuery(statement, context) : [await runStatement(statement, context)];
      for await (const { schema, batches } of outputs) {
        for (const batch of batches) {
          await context.execution.pause();
          yield toArrowBatch(batch, schema);
        }
      }
    });
  }

  async write(frame: FrameQuery, request: WriteRequest, options: ActionOptions = {}): Promise<Metrics> {
    const subject = subjectOfWrite(frame, request.target);
    return (await this.runner.run({ ...options, subject }, (context) => writeFrame(frame, request, context))).metrics;
  }

  async insert(table: string, rows: TakenRows, options: ActionOptions): Promise<Metrics> {
    const name = { parts: parseName(table) };
    const subject = subjectOfInsert(table);
    return (
      await this.runner.run({ ...options, subject }, (context) => insertBatches(name, batchSourceOf(rows), context))
    ).metrics;
  }

  createView(given: string, query: FrameQuery, replaces: boolean): void {
    this.runner.assertOpen();
    const { engine, state } = this.runner;
    const name = given.toLowerCase();
    const old = state.temporary.get(name);
    if (old && !replaces)
      throw new SqlError(
        'TEMP_TABLE_OR_VIEW_ALREADY_EXISTS',
        `A temporary view \`${name}\` already exists. Use createOrReplaceTempView.`,
      );
    displaceRestored(name, { engine });
    setTemporary(state, name, frameViewOf(name, query, state));
    if (old) engine.deferred.add(() => engine.cache.revalidate(old.id, state.settings));
  }

  async dropView(name: string): Promise<boolean> {
    if (!this.runner.state.temporary.has(name.toLowerCase())) return false;
    await this.run({ kind: 'Drop', name: { parts: [name] }, objectKind: 'view', ifExists: true });
    return true;
  }

  persist(frame: FrameQuery, level?: StorageLevel): void {
    this.runner.assertOpen();
    const { engine, state } = this.runner;
    persistFrame(frame, level ?? state.settings.get('spark.sql.defaultCacheStorageLevel'), engine, state);
  }

  storageLevel(frame: FrameQuery): StorageLevel {
    return this.runner.engine.frames.levelOf(frame);
  }

  async unpersist(frame: FrameQuery): Promise<void> {
    const { engine, state } = this.runner;
    if (engine.frames.forget(frame) || this.runner.isClosed) return;
    unpersistEqual(frame, engine, state);
    await this.#inStatement(async () => {}).catch(() => {});
  }

  isTableCached(parts: QualifiedName): Promise<boolean> {
    return this.#inStatement((context) => isTableCached({ parts }, context));
  }

  async list(listing: Listing): Promise<Result> {
    const { value, metrics } = await this.runner.run({}, (context) => listCatalog(listing, context));
    return new Result(value, metrics, this.runner.state.settings);
  }

  async setting(key: string): Promise<string | undefined> {
    this.runner.assertOpen();
    return this.runner.state.settings.text(key);
  }

  async changeSetting(key: string, value: string | undefined): Promise<void> {
    await this.run(value === undefined ? { kind: 'Reset', key } : { kind: 'Set', key, value });
  }

  setCheckpointDir(folder: string): void {
    if (typeof folder !== 'string' || /^\w{2,}:\/\//.test(folder))
      throw new SqlError('INVALID_ARGUMENT', `Checkpoints go to a local folder, which '${folder}' is not.`);
    this.runner.engine.restrictions.assertScratchAllowed(folder);
    this.#checkpointFolder = resolve(folder, `hearth-checkpoints-${randomUUID()}`);
  }

  async checkpoint(frame: FrameQuery, request: CheckpointRequest): Promise<FrameQuery['step']> {
    const subject = subjectOfFrame(frame, 'Checkpoint of a DataFrame');
    const { value: relation } = await this.runner.run({ subject }, (context) =>
      this.checkpointIn(context, frame, request),
    );
    return { kind: 'Checkpoint', relation, isOrderedByKeys: isOrderedByKeys(frame) };
  }

  async checkpointIn(context: StatementContext, frame: FrameQuery, { isEager, level }: CheckpointRequest) {
    const folders =
      !level && this.#checkpointFolder ? [this.#checkpointFolder] : context.engine.blockFolders(context.settings);
    const checkpoint = createCheckpoint(
      await context.analyze(frame),
      level ?? StorageLevel.DISK_ONLY,
      folders,
      context,
    );
    if (isEager) await checkpoint.rows.fill(context.execution);
    return checkpoint;
  }

  /** Gives the unique name under which plans call the function. */
  registerFunction(name: string, implementation: JavaScriptFunction, options: FunctionOptions): string {
    this.runner.assertOpen();
    const { engine, state } = this.runner;
    const definition = defineJavaScriptFunction(name, implementation, options);
    engine.onClose(addFunction(definition));
    state.functions = new Map(state.functions).set(name.toLowerCase(), definition.name);
    return definition.name;
  }

  close(): Promise<void> {
    return this.runner.close();
  }

  async #inStatement<T>(work: (context: StatementContext) => Promise<T>): Promise<T> {
    return (await this.runner.run({}, work)).value;
  }
}
