// What a session has for itself. Each field is replaced, never changed, so a statement keeps what it began with.

import type { Parameters } from '../analyzer/context.js';
import { AutomaticCache } from '../cache/advice/automatic.js';
import type { QueryRecord } from '../cache/history.js';
import type { TableDefinition, ViewShape } from '../catalog/definitions.js';
import { DEFAULT_DATABASE } from '../catalog/definitions.js';
import type { Settings } from '../core/settings.js';
import type { Literal } from '../logical/expression.js';
import type { Routine } from '../logical/statement.js';
import type { Query } from '../logical/syntax.js';

export type TemporaryView = ViewShape &
  Readonly<{
    kind: 'temporaryView';
    id: string;
    name: string;
    query: Query;
    /** Only a global temporary view has a database. */
    database?: string;
    parameters: Parameters;
    /** The names in it that meant temporary objects when it was made. Any other means a stored one, even its own. */
    temporaryNames: ReadonlySet<string>;
    /** Whether a CACHE TABLE ... AS made the view in an earlier run. */
    isRestored?: boolean;
  }>;

/** A table here is `CREATE TEMPORARY VIEW ... USING`. */
export type TemporaryObject = TemporaryView | TableDefinition;

/** `initial` is the SQL of its default. */
export type Variable = Readonly<{ value: Literal; initial?: string }>;

export type SessionState = {
  settings: Settings;
  /** What RESET returns to. */
  readonly initialSettings: Settings;
  database: string;
  /** The session's recent queries, oldest first. */
  readonly history: QueryRecord[];
  readonly automaticCache: AutomaticCache;
  /** From the lower-case name of a JavaScript function to that of its definition. */
  functions: ReadonlyMap<string, string>;
  /** By lower-case name. */
  temporary: ReadonlyMap<string, TemporaryObject>;
  /** By lower-case name. */
  variables?: ReadonlyMap<string, Variable>;
  /** Temporary SQL functions. */
  routines?: readonly Routine[];
};

export const newSessionState = (settings: Settings): SessionState => ({
  settings,
  initialSettings: settings,
  database: DEFAULT_DATABASE,
  temporary: new Map(),
  history: [],
  automaticCache: new AutomaticCache(),
  functions: new Map(),
});
