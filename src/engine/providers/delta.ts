// A Delta Lake table. Each statement looks at the end of its log, and reads only the commits that are new.

import type { TableDefinition } from '../../catalog/definitions.js';
import { isManaged, labelOf } from '../../catalog/definitions.js';
import { floorDiv } from '../../core/calendar.js';
import { parseTimestamp } from '../../core/datetime-text.js';
import { SqlError } from '../../core/errors.js';
import { LruMap } from '../../core/lru.js';
import { findNamed } from '../../core/names.js';
import { timeZone } from '../../core/time-zone.js';
import type { Field } from '../../core/types.js';
import { quoteIfNeeded, sameType, typeSql, VOID } from '../../core/types.js';
import type { TableSnapshot } from '../../logical/table.js';
import type { LogState } from '../../sources/delta/log.js';
import type { DeltaLocation } from '../../sources/delta/log-folder.js';
import { locationOf, storeOf } from '../../sources/file-system.js';
import { countOption, textOption } from '../../sources/options.js';
import type { Location } from '../../sources/stores/store.js';
import type { Engine } from '../engine.js';
import type { ProviderScope, Shape, TableProvider } from './provider.js';
import { zoneOf } from './provider.js';
import { refreshIdsOf } from './refreshed-paths.js';

const MAX_REMEMBERED_STATES = 64;

/** The last known state of each table that an engine has read, and of each version that was asked for. */
const statesByEngine = new WeakMap<Engine, LruMap<string, LogState>>();

const loadDelta = () => import('../../sources/delta/index.js');

export const isExternalDelta = (table: TableDefinition) => table.format === 'delta' && !isManaged(table);

export class DeltaProvider implements TableProvider {
  constructor(
    private readonly table: TableDefinition,
    private readonly scope: ProviderScope,
  ) {}

  async snapshot(): Promise<TableSnapshot> {
    const { engine } = this.scope;
    const delta = await loadDelta();
    const location = await this.#location();
    const version = await this.#wantedVersion(location);
    const snapshot = delta.deltaSnapshotOf(await this.#stateAt(location, version), {
      label: labelOf(this.table),
      table: { path: location.path, access: location.access },
      sessionZone: () => this.table.options.timezone ?? zoneOf(this.scope)(),
      refreshId: refreshIdsOf(engine.catalog)(location.path),
      isPinned: version !== undefined,
    });
    engine.restrictions.assertFilesAllowed(location, delta.pathsReadBy(snapshot));
    this.#assertDeclaredAs(snapshot.schema);
    return snapshot;
  }

  async refresh(): Promise<void> {
    const { engine } = this.scope;
    const location = await this.#location();
    statesByEngine.get(engine)?.delete(keyOf(location));
    engine.catalog.markRefreshed(location.path);
  }

  async shape(): Promise<Shape> {
    const { location, state } = await this.open();
    const { columns, partitionOrdinals } = (await loadDelta()).deltaSchemaOf(state, location);
    const plain = columns.map(({ name, type, nullable, declared, comment }) => ({
      name,
      type,
      nullable,
      declared,
      comment,
    }));
    return { columns: plain, partitionedBy: partitionOrdinals.map((ordinal) => columns[ordinal].name) };
  }

  /** The log, and the version of it that the statement sees. */
  async open(): Promise<Readonly<{ location: DeltaLocation; state: LogState }>> {
    const location = await this.#location();
    return { location, state: await this.#stateAt(location, await this.#wantedVersion(location)) };
  }

  async #location(): Promise<DeltaLocation> {
    const { restrictions } = this.scope.engine;
    const given = locationOf(this.table.options.path, this.table.options, this.scope.settings);
    restrictions.assertAllowed(given);
    const path = (await storeOf(given)).realPath(given.path);
    return { ...given, path, assertAllowed: (other) => restrictions.assertAllowed({ ...given, path: other }) };
  }

  #stateAt(location: DeltaLocation, version?: number): Promise<LogState> {
    const { engine } = this.scope;
    const key = keyOf(location, version);
    return this.scope.look(key, async () => {
      if (!statesByEngine.has(engine)) statesByEngine.set(engine, new LruMap(MAX_REMEMBERED_STATES));
      const states = statesByEngine.get(engine)!;
      const { state, wasRewritten } = await (await loadDelta()).followLog(location, states.get(key), version);
      // A table that was made anew may give the names of its old files to other rows.
      if (wasRewritten) engine.catalog.markRefreshed(location.path);
      return states.set(key, state);
    });
  }

  /** Undefined stands for the latest. */
  async #wantedVersion(location: DeltaLocation): Promise<number | undefined> {
    const { options } = this.table;
    const version = countOption(options, 'versionAsOf');
    const time = textOption(options, 'timestampAsOf');
    if (time === undefined) return version;
    if (version !== undefined)
      throw new SqlError('INVALID_TIME_TRAVEL_SPEC', 'Give either a version or a time to read, not both.');
    const micros = parseTimestamp(time, timeZone(options.timezone ?? zoneOf(this.scope)()));
    if (micros === undefined) throw new SqlError('DELTA_TIMESTAMP_INVALID', `'${time}' is not a valid time.`);
    const timeMs = Number(floorDiv(micros, 1000n));
    return (await loadDelta()).versionAt(timeMs, location, await this.#stateAt(location));
  }

  /** The log alone says what the columns are. Declared ones must agree with it. */
  #assertDeclaredAs(schema: readonly Field[]): void {
    const { columns, options } = this.table;
    const isLogged = ({ name, type }: Field) => sameType(findNamed(schema, name)?.type ?? VOID, type);
    if (!columns || (columns.length === schema.length && columns.every(isLogged))) return;
    const logged = schema.map(({ name, type }) => `${quoteIfNeeded(name)} ${typeSql(type)}`).join(', ');
    throw new SqlError(
      'DELTA_CREATE_TABLE_SCHEME_MISMATCH',
      `The Delta Lake table ${options.path} has the columns (${logged}). Declare those, or none.`,
    );
  }
}

const keyOf = ({ path, access }: Location, version?: number) => JSON.stringify(['delta', path, access, version]);
