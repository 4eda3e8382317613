// Finds what the table names of a statement stand for, and loads their schemas and listings ahead of analysis.
// One loader serves one statement, so every mention of a table sees the same files.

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
import { mapOverlapping } from '../core/map-overlapping.js';
import { didYouMean } from '../core/suggest.js';
import { digest } from '../logical/canonical.js';
import type { NameBinding } from '../logical/frame-syntax.js';
import {
  framesAmong,
  nodesIn,
  type Options,
  type QualifiedName,
  type Query,
  type SyntaxNode,
  type TableQuery,
} from '../logical/syntax.js';
import type { TableSnapshot } from '../logical/table.js';
import { parseQuery } from '../parser/parse.js';
import { assertSupported, formatOfFiles, formatOfName } from '../sources/file-names.js';
import { locationOf, withoutAccess, withResolvedPaths } from '../sources/file-system.js';
import { isFormatName, loadFormat } from '../sources/formats.js';
import { assertKnownOptions, assertNoFileOptions } from '../sources/known-options.js';
import { asNamedIn } from '../sources/like-spark.js';
import type { ListedFile, ListRequest } from '../sources/list-files.js';
import type { Engine } from './engine.js';
import { providerFor } from './providers/choose.js';
import type { TableProvider } from './providers/provider.js';
import { withRefreshIds } from './providers/refreshed-paths.js';
import type { SessionState, TemporaryObject, TemporaryView } from './session-state.js';

export type NamedObject = Definition | TemporaryObject;

/** Where names are looked up: a view sees what it saw when it was made. `views` are those being expanded. */
type Place = Readonly<{
  database: string;
  seesTemporary(name: string): boolean;
  views: readonly string[];
  /** Set where a name that meant a temporary view must never come to mean a stored object. */
  isRestored?: boolean;
}>;

const parsedViews = new WeakMap<ViewDefinition, Query>();

type Mention = Readonly<{ table: TableQuery; binding?: NameBinding }>;

/** The table names in a query. Two DataFrames may share one tree, and bind its names differently. */
function mentionsIn(query: Query): Mention[] {
  const nodes = nodesIn([query], ['Frame']);
  const tablesAmong = (own: readonly SyntaxNode[]) => own.filter((node) => node.kind === 'Table');
  const inFrames = framesAmong(nodes).flatMap(({ step, binding }) =>
    tablesAmong(nodesIn([step], ['Frame'])).map((table) => ({ table, binding })),
  );
  return [...tablesAmong(nodes).map((table) => ({ table })), ...inFrames];
}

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
  readonly #loaded = new Map<NamedObject, Promise<Resolved>>();

  constructor(
    private readonly engine: Engine,
    state: SessionState,
  ) {
    this.snapshot = engine.catalog.snapshot;
    this.state = { ...state };
    this.#place = { database: state.database, seesTemporary: () => true, views: [] };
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
    return new SqlError(
      'TABLE_OR_VIEW_NOT_FOUND',
      `There is no table or view ${quotedName(parts)}.${didYouMean(parts.at(-1)!, known)}`,
      span,
    );
  }

  /** A name that cannot be loaded fails only if the analyzer asks for it, since it may turn out to be a CTE's. */
  async namesFor(query: Query, place = this.#place): Promise<Names> {
    const mentions = mentionsIn(query);
    const loaded = await Promise.all(
      mentions.map((mention) => this.#loadName(mention, place).catch((error: Error) => error)),
    );
    const outcomes = new Map<NameBinding | undefined, Map<TableQuery, Resolved | Error | undefined>>();
    for (const [i, { table, binding }] of mentions.entries())
      outcomes.set(binding, (outcomes.get(binding) ?? new Map()).set(table, loaded[i]));
    return (table, binding) => {
      const outcome = outcomes.get(binding)?.get(table);
      if (!outcome || outcome instanceof Error) throw outcome ?? this.notFound(table.name);
      return outcome;
    };
  }

  load(object: NamedObject, views: readonly string[] = []): Promise<Resolved> {
    if (views.includes(object.id))
      return Promise.reject(new SqlError('RECURSIVE_VIEW', `The view \`${object.name}\` is defined by itself.`));
    if (object.kind !== 'table') return this.#loadView(object, [...views, object.id]);
    if (!this.#loaded.has(object)) this.#loaded.set(object, this.#loadTable(object));
    return this.#loaded.get(object)!;
  }

  providerOf(table: TableDefinition): TableProvider {
    return providerFor(table, {
      engine: this.engine,
      settings: this.state.settings,
      catalog: this.snapshot,
      list: (request) => this.#list(request),
    });
  }

  async snapshotOf(table: TableDefinition): Promise<TableSnapshot> {
    return this.providerOf(table).snapshot();
  }

  #identify(object: NamedObject): Pick<Resolved, 'origin' | 'qualifier'> {
    return {
      origin: object.id,
      qualifier: qualifierOf(object),
    };
  }

  async #loadName({ table, binding }: Mention, place: Place): Promise<Resolved | undefined> {
    const { name: parts, isPath, options } = table;
    // A view's options were checked when it was made, perhaps by an earlier release that let more pass.
    const unchecked = (place.views.length === 0 && options) || {};
    const { settings } = this.state;
    const assertKnown = (format: string, ownNames?: string[]) =>
      assertKnownOptions(format, { likespark: String(settings.get('hearth.files.likeSpark')), ...unchecked }, ownNames);
    if (isPath) {
      const given = { detect: 'true', ...options };
      const paths = [parts[0], ...(table.morePaths ?? [])];
      const [first, ...others] = await mapOverlapping(paths, (path) =>
        this.#pathTable(path, options?.format, given, table.hasDefaultFormat),
      );
      assertKnown(first.format, ['format']);
      const id = [first, ...others].map((atPath) => atPath.id).join('\0');
      return this.load({
        ...first,
        id,
        morePaths: others.map((atPath) => atPath.options.path),
        columns: table.columns,
      });
    }
    const object =
      (binding?.temporary.get(nameKey(parts)) as NamedObject | undefined) ??
      this.find(parts, binding ? { ...place, database: binding.database, seesTemporary: () => false } : place);
    if (object && options && object.kind === 'table' && !isManaged(object)) {
      assertKnown(object.format);
      return this.#loadTable(object, {
        ...object,
        options: withResolvedPaths({ ...object.options, ...options, path: object.options.path }, settings),
      });
    }
    if (object) {
      assertNoFileOptions(unchecked, 'a view or a managed table');
      return this.load(object, place.views);
    }
    if (parts.length !== 2 || !isFormatName(parts[0])) return undefined;
    await loadFormat(parts[0]);
    assertKnown(parts[0].toLowerCase());
    return this.load(await this.#pathTable(parts[1], parts[0], options ?? {}));
  }

  async #pathTable(
    name: string,
    named: string | undefined,
    given: Options,
    isDefault = false,
  ): Promise<TableDefinition> {
    const options = asNamedIn(this.state.settings, { ...given, path: name });
    const { path } = options;
    assertSupported(path);
    const location = locationOf(path, given, this.state.settings);
    const listed = named && !isDefault ? [] : await this.#list({ ...location, refusesLakeTables: true });
    const paths = listed.map(({ file }) => file.path);
    const format = named?.toLowerCase() ?? formatOfName(path) ?? formatOfFiles(path, paths);
    const id = `${format}:${path}:${digest(JSON.stringify(withoutAccess(given)))}`;
    return { kind: 'table', id, database: '', name, format, options };
  }

  async #loadTable(object: TableDefinition, read = object): Promise<Resolved> {
    const padded = new Map(
      object.columns?.flatMap(({ name, declared }) =>
        declared && hasPadding(declared) ? [[name, declared] as const] : [],
      ),
    );
    const provider = this.providerOf(read);
    const table = await provider.snapshot();
    this.loadedTables.set(table, provider);
    return { kind: 'table', table, padded, ...this.#identify(object) };
  }

  async #loadView(view: ViewDefinition | TemporaryView, views: readonly string[]): Promise<Resolved> {
    this.loadedViews.add(view);
    if (view.kind === 'view' && !parsedViews.has(view)) parsedViews.set(view, parseQuery(view.sql));
    const query = view.kind === 'view' ? parsedViews.get(view)! : view.query;
    const parameters = view.kind === 'view' ? new Map() : view.parameters;
    const seesTemporary = (name: string) => view.kind === 'temporaryView' && view.temporaryNames.has(name);
    const names = await this.namesFor(query, {
      database: view.searchDatabase ?? this.#place.database,
      seesTemporary,
      views,
      isRestored: view.kind === 'temporaryView' && view.isRestored,
    });
    const resolved: ResolvedView = {
      kind: 'view',
      query,
      parameters,
      columns: view.columns,
      queryColumns: view.queryColumns,
      routines: this.routinesAt(view.searchDatabase ?? this.#place.database, view.kind !== 'view'),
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
    const { listings, restrictions } = this.engine;
    restrictions.assertAllowed(location);
    const files = await listings.list(location, this.state.settings.get('hearth.files.trustSeconds'));
    restrictions.assertFilesAllowed(location, files);
    return withRefreshIds(files, this.engine.catalog);
  }
}
