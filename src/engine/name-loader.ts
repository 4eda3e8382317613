// Finds what the table names of a statement stand for, and loads their schemas and listings ahead of analysis.
// One loader serves one statement, so every mention of a table sees the same files.

import type { Inputs } from '../analyzer/analyze.js';
import type { Names, Resolved, ResolvedView, Routines } from '../analyzer/context.js';
import { quotedName } from '../analyzer/scope.js';
import { findObject, type Snapshot } from '../catalog/catalog.js';
import {
  CATALOG_NAME,
  type Definition,
  GLOBAL_DATABASE,
  isManaged,
  qualifierOf,
  type TableDefinition,
  type ViewDefinition,
} from '../catalog/definitions.js';
import { hasPadding } from '../core/declared-types.js';
import { type Span, SqlError } from '../core/errors.js';
import { didYouMean } from '../core/suggest.js';
import type { NameBinding } from '../logical/frame-syntax.js';
import type { QualifiedName, Query, TableQuery } from '../logical/syntax.js';
import type { TableSnapshot } from '../logical/table.js';
import { parseQuery } from '../parser/parse.js';
import { withResolvedPaths } from '../sources/file-system.js';
import { assertNoFileOptions } from '../sources/known-options.js';
import type { ListedFile, ListRequest } from '../sources/list-files.js';
import { listFiles } from '../sources/list-files.js';
import type { Location } from '../sources/stores/store.js';
import type { Engine } from './engine.js';
import type { Mention, Place } from './mentions.js';
import { mentionsIn } from './mentions.js';
import { assertKnownIn, hasDeltaLog, tableAtPath } from './path-tables.js';
import { providerFor } from './providers/choose.js';
import { isExternalDelta } from './providers/delta.js';
import type { ProviderScope, TableProvider } from './providers/provider.js';
import { withRefreshIds } from './providers/refreshed-paths.js';
import type { SessionState, TemporaryObject, TemporaryView } from './session-state.js';
import { asOfOptions, noTimeTravel, travelsInTime } from './time-travel.js';

export type NamedObject = Definition | TemporaryObject;

const parsedViews = new WeakMap<ViewDefinition, Query>();

const loadedFrom = new WeakMap<TableSnapshot, TableDefinition>();

const nameKey = (parts: QualifiedName) => JSON.stringify(parts).toLowerCase();

export class NameLoader {
  readonly snapshot: Snapshot;
  /** The session as it was when the statement began. */
  readonly state: Readonly<SessionState>;
  /** The views that it has given out. */
  readonly loadedViews = new Set<object>();
  /** The views that it has given out which are DataFrames, each after those that it reads. */
  readonly frameViews: ResolvedView[] = [];
  /** The versions of tables that it has given out. */
  readonly loadedTables = new Map<TableSnapshot, TableProvider>();
  readonly #place: Place;
  readonly #listings = new Map<string, Promise<ListedFile[]>>();
  readonly #looks = new Map<string, Promise<unknown>>();
  readonly #loaded = new Map<NamedObject, Promise<Resolved>>();

  constructor(
    private readonly engine: Engine,
    state: SessionState,
    /** For the constants in `AS OF`. A loader that only looks up names needs none. */
    private readonly analyzerInputs?: (names: Names) => Inputs,
  ) {
    this.snapshot = engine.catalog.snapshot;
    this.state = { ...state };
    this.#place = {
      database: state.database,
      seesTemporary: () => true,
      views: [],
      routines: this.routinesAt(state.database, true),
    };
  }

  /** The database and name that a stored object of this name has. */
  qualify(parts: QualifiedName, place = this.#place): [database: string, name: string] {
    const names = parts.map((part) => part.toLowerCase());
    return [
      names.slice(names.length > 2 && names[0] === CATALOG_NAME ? 1 : 0, -1).join('.') || place.database,
      names.at(-1)!,
    ];
  }

  isTemporary(object: NamedObject): boolean {
    return this.snapshot.objects.get(object.id) !== object;
  }

  find(parts: QualifiedName, place = this.#place): NamedObject | undefined {
    const [database, name] = this.qualify(parts, place);
    if (database === GLOBAL_DATABASE) return this.engine.globalViews.get(name);
    const mayBeTemporary = parts.length === 1 && place.seesTemporary(name);
    if (mayBeTemporary && place.isRestored)
      return this.state.temporary.get(name) ?? this.engine.restoredViews.get(name);
    return (
      (mayBeTemporary ? this.state.temporary.get(name) : undefined) ??
      findObject(this.snapshot, database, name) ??
      (mayBeTemporary ? this.engine.restoredViews.get(name) : undefined)
    );
  }

  /** What these names mean now. */
  bindingFor(tables: readonly TableQuery[]): NameBinding {
    const temporary = new Map<string, NamedObject>();
    for (const { name } of tables) {
      const object = this.find(name);
      if (object && this.isTemporary(object)) temporary.set(nameKey(name), object);
    }
    return { database: this.state.database, temporary };
  }

  /** Finds SQL functions. `active` names those that are being expanded, which must not be called again. */
  routinesAt(database: string, seesTemporary: boolean, active: readonly string[] = []): Routines {
    return (name) => {
      const [parent, own] = name.split('.');
      if (own !== undefined && this.snapshot.databases.has(parent)) return this.routinesAt(parent, false, active)(own);
      if (active.includes(name))
        throw new SqlError(
          'USER_DEFINED_FUNCTIONS.CYCLIC_FUNCTION_REFERENCE',
          `The function \`${name}\` calls itself.`,
        );
      const temporary = seesTemporary ? this.state.routines?.find((other) => other.name === name) : undefined;
      const routine =
        temporary ?? this.snapshot.databases.get(database)?.routines?.find((other) => other.name === name);
      const qualifiedName = temporary ? name : [CATALOG_NAME, database, name].join('.');
      return (
        routine && {
          routine,
          qualifiedName,
          isTemporary: temporary !== undefined,
          routines: this.routinesAt(routine.searchDatabase, temporary !== undefined, [...active, name]),
        }
      );
    };
  }

  notFound(parts: QualifiedName, span?: Span): SqlError {
    const known = [
      ...this.state.temporary.values(),
      ...this.snapshot.objects.values(),
      ...this.engine.restoredViews.values(),
    ].map(({ name }) => name);
    const hint =
      parts.length > 2 && parts[0].toLowerCase() !== CATALOG_NAME
        ? ` The only catalog is ${CATALOG_NAME}; those for Iceberg or JDBC are not supported.`
        : didYouMean(parts.at(-1)!, known);
    return new SqlError('TABLE_OR_VIEW_NOT_FOUND', `There is no table or view ${quotedName(parts)}.${hint}`, span);
  }

  /** A name that cannot be loaded fails only if the analyzer asks for it, since it may turn out to be a CTE's. */
  async namesFor(query: Query, place = this.#place): Promise<Names> {
    const mentions = mentionsIn(query, place);
    const loaded = await Promise.all(mentions.map((mention) => this.#loadName(mention).catch((error: Error) => error)));
    const outcomes = new Map<NameBinding | undefined, Map<TableQuery, Resolved | Error | undefined>>();
    for (const [i, { table, binding }] of mentions.entries())
      outcomes.set(binding, (outcomes.get(binding) ?? new Map()).set(table, loaded[i]));
    const inBodies = new Set(mentions.filter((mention) => mention.place !== place).map(({ table }) => table));
    return (table, binding) => {
      // A name in the body of a table function has no binding, also where a DataFrame calls that.
      const outcome =
        outcomes.get(binding)?.get(table) ?? (inBodies.has(table) ? outcomes.get(undefined)?.get(table) : undefined);
      if (!outcome || outcome instanceof Error) throw outcome ?? this.notFound(table.name);
      return outcome;
    };
  }

  /** For trying a function that does not exist yet. */
  namesWithRoutines(query: Query, routines: Routines): Promise<Names> {
    return this.namesFor(query, { ...this.#place, routines });
  }

  load(object: NamedObject, views: readonly string[] = []): Promise<Resolved> {
    if (views.includes(object.id))
      return Promise.reject(new SqlError('RECURSIVE_VIEW', `The view \`${object.name}\` is defined by itself.`));
    if (object.kind !== 'table') return this.#loadView(object, [...views, object.id]);
    if (!this.#loaded.has(object)) this.#loaded.set(object, this.#loadTable(object));
    return this.#loaded.get(object)!;
  }

  providerOf(table: TableDefinition): TableProvider {
    return providerFor(table, this.#scope());
  }

  async snapshotOf(table: TableDefinition): Promise<TableSnapshot> {
    return this.providerOf(table).snapshot();
  }

  /** The version that a table has now, which some earlier statement loaded. */
  async latestOf(table: TableSnapshot): Promise<TableSnapshot> {
    const definition = loadedFrom.get(table);
    if (!definition || table.isUnversioned) return table;
    const stored = this.snapshot.objects.get(definition.id);
    return this.snapshotOf(stored?.kind === 'table' && isManaged(stored) ? stored : definition);
  }

  /** For statements that take a path in place of a name. */
  async objectOf(table: TableQuery): Promise<NamedObject> {
    const object = (table.isPath ? undefined : this.find(table.name)) ?? (await tableAtPath(table, {}, this.#scope()));
    if (!object) throw this.notFound(table.name, table.span);
    return object;
  }

  #scope(): ProviderScope {
    return {
      engine: this.engine,
      settings: this.state.settings,
      catalog: this.snapshot,
      list: (request) => this.#list(request),
      look: (key, find) => this.#look(key, find),
    };
  }

  #identify(object: NamedObject): Pick<Resolved, 'origin' | 'qualifier'> {
    return {
      origin: object.id,
      qualifier: qualifierOf(object),
    };
  }

  async #loadName({ table: mentioned, binding, place }: Mention): Promise<Resolved | undefined> {
    // A view's options were checked when it was made, perhaps by an earlier release that let more pass.
    const unchecked = (place.views.length === 0 && mentioned.options) || {};
    const table = this.#withAsOfOptions(mentioned, place);
    const { name: parts, isPath, options, asOf } = table;
    const named = isPath
      ? undefined
      : ((binding?.temporary.get(nameKey(parts)) as NamedObject | undefined) ??
        this.find(parts, binding ? { ...place, database: binding.database, seesTemporary: () => false } : place));
    const object = named ?? (await tableAtPath(table, unchecked, this.#scope()));
    if (!object) return undefined;
    if (asOf && !(object.kind === 'table' && isExternalDelta(object))) throw noTimeTravel(object.name, table.span);
    if (!named) return this.load(object);
    if (!options || object.kind !== 'table' || isManaged(object)) {
      assertNoFileOptions(unchecked, 'a view or a managed table');
      return this.load(object, place.views);
    }
    assertKnownIn(this.state.settings, object.format, unchecked);
    const merged = withResolvedPaths({ ...object.options, ...options, path: object.options.path }, this.state.settings);
    // An earlier version is not the table, whose cache entry or snapshot must not stand in for it.
    const id = travelsInTime(options) ? `${object.id}@${options.versionasof ?? options.timestampasof}` : object.id;
    return this.#loadTable({ ...object, id, options: merged });
  }

  #withAsOfOptions(table: TableQuery, { parameters }: Place): TableQuery {
    if (!table.asOf) return table;
    const inputs = this.analyzerInputs!(({ name }) => {
      throw this.notFound(name);
    });
    const options = asOfOptions(table.asOf, { ...inputs, parameters: parameters ?? inputs.parameters });
    return { ...table, options: { ...table.options, ...options } };
  }

  isDeltaTable(location: Location): Promise<boolean> {
    return hasDeltaLog(location, this.#scope());
  }

  async #loadTable(object: TableDefinition): Promise<Resolved> {
    const provider = this.providerOf(object);
    const table = await provider.snapshot();
    const { columns } = (await provider.shape?.()) ?? object;
    const padded = new Map(
      columns?.flatMap(({ name, declared }) => (declared && hasPadding(declared) ? [[name, declared] as const] : [])),
    );
    this.loadedTables.set(table, provider);
    loadedFrom.set(table, object);
    return { kind: 'table', table, padded, partitionPlaces: object.partitionPlaces, ...this.#identify(object) };
  }

  async #loadView(view: ViewDefinition | TemporaryView, views: readonly string[]): Promise<Resolved> {
    this.loadedViews.add(view);
    if (view.kind === 'view' && !parsedViews.has(view)) parsedViews.set(view, parseQuery(view.sql));
    const query = view.kind === 'view' ? parsedViews.get(view)! : view.query;
    const parameters = view.kind === 'view' ? new Map() : view.parameters;
    const seesTemporary = (name: string) => view.kind === 'temporaryView' && view.temporaryNames.has(name);
    const routines = this.routinesAt(view.searchDatabase ?? this.#place.database, view.kind !== 'view');
    const names = await this.namesFor(query, {
      routines,
      database: view.searchDatabase ?? this.#place.database,
      seesTemporary,
      views,
      isRestored: view.kind === 'temporaryView' && view.isRestored,
      parameters,
    });
    const resolved: ResolvedView = {
      kind: 'view',
      query,
      parameters,
      columns: view.columns,
      queryColumns: view.queryColumns,
      routines,
      isStored: view.kind === 'view',
      names,
      ...this.#identify(view),
    };
    if (query.kind === 'Frame') this.frameViews.push(resolved);
    return resolved;
  }

  /** Every mention of a path gets its first listing, but one that refuses lake tables must also make that check. */
  async #list(request: ListRequest): Promise<ListedFile[]> {
    const key = JSON.stringify([request.path, request.access]);
    if (!this.#listings.has(key)) this.#listings.set(key, this.#listAllowed(request));
    else if (request.refusesLakeTables) await this.#listAllowed(request);
    return this.#listings.get(key)!;
  }

  async #listAllowed(location: ListRequest): Promise<ListedFile[]> {
    const { restrictions } = this.engine;
    restrictions.assertAllowed(location);
    const files = await this.#look(JSON.stringify(location), () => listFiles(location));
    restrictions.assertFilesAllowed(
      location,
      files.map(({ file }) => file.path),
    );
    return withRefreshIds(files, this.engine.catalog);
  }

  #look<T>(key: string, find: () => Promise<T>): Promise<T> {
    const trustSeconds = this.state.settings.get('hearth.files.trustSeconds');
    if (!this.#looks.has(key)) this.#looks.set(key, this.engine.listings.share(key, trustSeconds, find));
    return this.#looks.get(key) as Promise<T>;
  }
}
