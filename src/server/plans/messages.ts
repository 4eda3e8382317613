// The plans that clients send, as connect.proto gives them. A 64-bit number arrives as text, and an enum as its name.

import { SqlError } from '../../core/errors.js';
import { bytesText } from '../../core/quantities.js';
import type { MergeClause } from '../../logical/statement.js';
import type { Options } from '../../logical/syntax.js';
import type { Level, WireLiteral, WireType } from '../../remote/protocol.js';
import { decode } from '../../remote/protocol.js';

/** One of the fields of `Choices`, which `kind` names. Without a `kind`, it is one that connect.proto does not know. */
export type OneOf<Choices> =
  | { [K in keyof Choices]: Readonly<{ kind: K } & Record<K, Choices[K]>> }[keyof Choices]
  | Readonly<{ kind: undefined }>;

export type Text = Readonly<{ text: string }>;
type Texts = readonly string[];
type Terms = readonly Expression[];
type Refused<K extends string> = Record<K, unknown>;

export type SortKey = Readonly<{ input: Expression; direction: string; nulls: string }>;
export type Alias = Readonly<{ input: Expression; names: Texts; metadata?: string }>;
export type Call = Readonly<{ name: string; args: Terms; isDistinct: boolean }>;
export type Bound = Readonly<{ isCurrentRow: boolean; offset: Expression | null }>;
type Reference = Readonly<{ name?: string; planId?: string; isMetadata: boolean }>;

export type Expressions = {
  literal: WireLiteral;
  column: Reference;
  call: Call;
  callByName: Call;
  sql: Text;
  star: Reference;
  regex: Reference;
  alias: Alias;
  cast: { input: Expression; type: WireType | null; typeSql: string; mode: string };
  sortKey: SortKey;
  lambda: { body: Expression; parameters: readonly { parts: Texts }[] };
  variable: { parts: Texts };
  window: {
    call: Expression;
    partitionBy: Terms;
    orderBy: readonly SortKey[];
    frame: { unit: string; start: Bound; end: Bound } | null;
  };
  extract: { input: Expression; key: Expression };
  updateField: { input: Expression; path: string; value: Expression | null };
  namedArgument: { name: string; value: Expression };
  mergeAction: {
    action: string;
    condition: Expression | null;
    assignments: readonly { column: Expression; value: Expression }[];
  };
  subquery: { planId: string; mode: string; tested: Terms };
} & Refused<'userFunction' | 'partitionId'>;
export type Expression = OneOf<Expressions>;

/** The relations that are one step over an `input`, without that field. */
export type Steps = {
  project: { items: Terms };
  filter: { condition: Expression };
  sort: { keys: readonly SortKey[]; isGlobal: boolean };
  limit: { count: number };
  offset: { count: number };
  tail: { count: number };
  aggregate: {
    kind: string;
    keys: Terms;
    aggregates: Terms;
    pivot: { column: Expression; values: readonly WireLiteral[] };
    sets: readonly { items: Terms }[];
  };
  sample: { lower: number; upper: number; withReplacement: boolean; seed?: string; sortsFirst: boolean };
  sampleBy: { column: Expression; fractions: readonly { stratum: WireLiteral; fraction: number }[]; seed?: string };
  deduplicate: { names: Texts; byAll: boolean; withinWatermark: boolean };
  alias: { name: string };
  hint: { name: string };
  repartition: { count: number; shuffles: boolean };
  repartitionBy: { keys: Terms; count?: number };
  nameColumns: { names: Texts };
  rename: { pairs: readonly { from: string; to: string }[] };
  drop: { columns: Terms; names: Texts };
  withColumns: { items: readonly Alias[] };
  unpivot: { ids: Terms; values: { items: Terms } | null; nameColumn: string; valueColumn: string };
  transpose: { keys: Terms };
  conform: { schema: WireType };
  fill: { names: Texts; values: readonly WireLiteral[] };
  dropMissing: { names: Texts; minPresent?: number };
  replace: { names: Texts; pairs: readonly { from: WireLiteral; to: WireLiteral }[] };
  describe: { names: Texts };
  summary: { names: Texts };
  crosstab: { first: string; second: string };
  cov: { first: string; second: string };
  corr: { first: string; second: string };
  quantiles: { names: Texts; probabilities: readonly number[]; relativeError: number };
  frequentItems: { names: Texts; support?: number };
};

export type Join = Readonly<{ left: Relation; right: Relation; on: Expression | null; kind: string; using: Texts }>;
export type Show = Readonly<{ input: Relation; count: number; maxLength: number; isVertical: boolean }>;

export type Relations = { [K in keyof Steps]: Steps[K] & { input: Relation } } & {
  read: {
    table: { name: string; options: Options } | null;
    files: { format: string; schema: string; options: Options; paths: Texts };
    isStreaming: boolean;
  };
  sql: { text: string; named: Readonly<Record<string, Expression>>; positional: Terms };
  range: { start?: string; end: string; step: string; partitionCount?: number };
  tableFunction: { name: string; args: Terms };
  localRows: { data: Uint8Array; schema: string };
  uploadedRows: { hashes: Texts; schemaHash: string };
  checkpoint: Text;
  join: Join;
  lateralJoin: Join;
  setOperation: {
    left: Relation;
    right: Relation;
    operator: string;
    all: boolean;
    byName: boolean;
    allowsMissing: boolean;
  };
  observe: { input: Relation; name: string; metrics: Terms };
  withRelations: { root: Relation; references: readonly Relation[] };
  showText: Show;
  showHtml: Show;
  catalog: OneOf<CatalogRequests>;
} & Refused<
    | 'mapPartitions'
    | 'mapGroups'
    | 'mapCogroups'
    | 'mapGroupsWithState'
    | 'watermark'
    | 'userTableFunction'
    | 'userDataSource'
    | 'asOfJoin'
    | 'machineLearning'
  >;
export type Relation = OneOf<Relations> & Readonly<{ common: { planId?: string } | null }>;

export type Member = Readonly<{ name: string; database?: string }>;

export type CatalogRequests = Record<'currentDatabase' | 'currentCatalog' | 'clearCache', unknown> &
  Record<'databases' | 'catalogs' | 'tables' | 'functions', { database?: string; pattern?: string }> &
  Record<'columns' | 'table' | 'function' | 'hasTable' | 'hasFunction', Member> &
  Record<'useDatabase' | 'useCatalog' | 'database' | 'hasDatabase' | 'dropView' | 'dropGlobalView', Text> &
  Record<'recoverPartitions' | 'isCached' | 'uncacheTable' | 'refreshTable' | 'refreshPath', Text> & {
    createTable: {
      name: string;
      path?: string;
      format?: string;
      comment?: string;
      schema: WireType | null;
      options: Options;
    };
    cacheTable: { name: string; level: Level | null };
  };

export type Commands = {
  sql: { relation: Uint8Array };
  write: {
    input: Relation;
    format: string;
    path: string;
    table: { name: string; method: string } | null;
    mode: string;
    partitionBy: Texts;
    buckets: object | null;
    options: Options;
  };
  writeTo: {
    input: Relation;
    table: string;
    format: string;
    partitionBy: Terms;
    options: Options;
    properties: Options;
    mode: string;
    condition: Expression;
  };
  merge: { table: string; source: Relation; on: Expression; evolvesSchema: boolean } & Record<
    MergeClause['when'],
    Terms
  >;
  insert: { table: string; rows: Uint8Array; omitted: readonly Uint8Array[] };
  createView: { input: Relation; name: string; isGlobal: boolean; replaces: boolean };
  checkpoint: { input: Relation; isLocal: boolean; isEager: boolean; level: Level | null };
  dropCheckpoint: { relationId: Text };
} & Refused<
  | 'registerFunction'
  | 'registerTableFunction'
  | 'registerDataSource'
  | 'writeStream'
  | 'streamingQuery'
  | 'streamingQueries'
  | 'streamingListener'
  | 'machineLearning'
  | 'pipeline'
>;

export type WirePlan = Readonly<{ root: Relation; command: OneOf<Commands> | null }>;

export const invalidRequest = (reason: string) => new SqlError('INVALID_REQUEST', reason);

/** Any field may be absent on the wire, whatever the protocol says. */
export function required<T>(value: T | null | undefined, what: string): T {
  if (value === null || value === undefined) throw invalidRequest(`The request lacks ${what}.`);
  return value;
}

/** Option names ignore case. */
export const optionsOf = (given: Options): Options =>
  Object.fromEntries(Object.entries(given).map(([name, value]) => [name.toLowerCase(), value]));

export const requestTooLarge = (maxBytes: number) =>
  new SqlError(
    'LIMIT_EXCEEDED.REQUEST',
    `A request can have at most ${bytesText(maxBytes)}. Keep large data in files or tables, and read it from there.`,
  );

export function decodeRequest<T>(type: string, bytes: Uint8Array): T {
  try {
    return decode<T>(type, bytes, String);
  } catch (error) {
    throw error instanceof SqlError
      ? error
      : invalidRequest(`The request cannot be read: ${(error as Error).message}.`);
  }
}
