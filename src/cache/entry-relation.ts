// An entry as a plan reads it: one definition over one version of its sources.
// It describes rows and holds none. The CacheManager finds or makes them when the plan is about to run.

import { randomUUID } from 'node:crypto';
import { once } from '../core/once.js';
import type { StorageLevel } from '../core/storage-level.js';
import type { Field } from '../core/types.js';
import { typeSql } from '../core/types.js';
import { engineFingerprint } from '../core/version.js';
import { digest, planKey } from '../logical/canonical.js';
import { outputOf } from '../logical/plan.js';
import type { CachedRelation, TableStatistics } from '../logical/table.js';
import { computeCost } from '../optimizer/cache/match.js';
import { estimateOf } from '../optimizer/estimates.js';
import type { PhysicalQuery } from '../physical/plan.js';
import { cachedRelationsOf } from '../physical/plan.js';
import type { Definition } from './definition.js';
import type { Entry } from './entry.js';
import { cutPlan, uncutPlan } from './refresh/cut-plan.js';
import type { RefreshMethod } from './refresh/method.js';
import { refreshMethodOfPart } from './refresh/method.js';
import type { Part } from './refresh/part.js';
import { lacksOnlyFewRows, pendingShareOf, pendingWorkOf, workOfQuery } from './refresh/pending-work.js';
import type { CachedRows } from './rows/cached-rows.js';
import type { Sources } from './sources.js';
import { haveLikeSizes, versionOf } from './sources.js';

export type PlannedFill = Readonly<{ query: PhysicalQuery; estimatedRows: number }>;

/** How the rows would be computed. It may read older entries. It serves later versions of its sources too. */
export type FillPlan = PlannedFill &
  Readonly<{
    contentKey: string;
    busyTable: string | undefined;
    top: Part;
    method(): RefreshMethod;
    entriesRead: readonly EntryRelation[];
  }>;

/** Decoding a row costs about this many times as much as reading it in place. */
const DECODE_COST = 3;
/** Breaks a tie in favour of the entry that the query names. */
const NAMED_DISCOUNT = 0.99;

const typesOf = (columns: readonly Field[]) => columns.map(({ type }) => typeSql(type)).join();

/** Whether the entry's rows still stand under this definition. A manual snapshot's do while its columns' types do. */
export function keepsRows({ spec, rows, definition: old }: Entry, definition: Definition): boolean {
  if (definition.key === old.key) return true;
  return spec.isManual && rows !== undefined && typesOf(rows.schema) === typesOf(outputOf(definition.plan));
}

/** Each query that weighs an entry asks for it, and it is only a guess, so it is kept until the sources change again. */
const lastPendingShares = new WeakMap<CachedRows, Readonly<{ version: string; share: number }>>();

/** The share of the work of filling the entry that reading it over these sources would take. */
export function missingShareOf(entry: Entry, sources: Sources): number {
  const { rows, definition } = entry;
  if (!rows) return 1;
  const missingShare = rows.missingShare();
  const version = versionOf(definition.sources, sources);
  if (rows.version === version || lacksOnlyFewRows(entry, sources)) return missingShare;
  if (lastPendingShares.get(rows)?.version !== version)
    lastPendingShares.set(rows, { version, share: pendingShareOf(rows, sources) });
  return Math.max(missingShare, lastPendingShares.get(rows)!.share);
}

export class EntryRelation implements CachedRelation {
  readonly name: string | undefined;
  readonly level: StorageLevel;
  readonly schema: readonly Field[];
  readonly version: string;
  /** What its blocks are named after, beside the versions of its sources. */
  readonly contentKey: string;
  readonly identity: string;
  #fillPlan: FillPlan | undefined;

  constructor(
    readonly entry: Entry,
    readonly definition: Definition,
    readonly sources: Sources,
    private readonly planFill: () => PlannedFill,
  ) {
    this.name = entry.spec.name;
    this.level = entry.spec.level;
    this.schema = outputOf(definition.plan);
    this.version = versionOf(definition.sources, sources);
    // No two runs of a snapshot are alike, so each gets a key of its own.
    this.contentKey = definition.isSnapshot ? randomUUID() : `${planKey(definition.plan)} ${engineFingerprint()}`;
    this.identity = this.#standingRows()?.identity ?? digest(`${this.contentKey} ${this.version}`);
  }

  /** The rows that it describes, if the entry has them. */
  get rows(): CachedRows | undefined {
    return this.entry.rows?.identity === this.identity ? this.entry.rows : undefined;
  }

  /** Planning takes longer than following a small change, so the entry's last plan serves while it can. */
  get fillPlan(): FillPlan {
    const kept = this.entry.fillPlan;
    if (kept && (this.rows || this.#canUse(kept))) return kept;
    this.#fillPlan ??= this.#newFillPlan();
    return this.#fillPlan;
  }

  /** Absent for a snapshot, which does not follow its sources. */
  get part(): Part | undefined {
    return this.definition.isSnapshot ? undefined : this.fillPlan.top;
  }

  statistics(): TableStatistics {
    // While the sources are of about the same size, the rows of an earlier version tell more than an estimate.
    const rows = this.rows ?? (this.fillPlan === this.entry.fillPlan ? this.entry.rows : undefined);
    return rows?.statistics() ?? { rowCount: this.fillPlan.estimatedRows, columns: [] };
  }

  /** What reading it would cost, in rows read from memory, with the filling of what is missing. */
  cost(isNamed: boolean): number {
    const { plan } = this.definition;
    const { rowCount } = this.entry.rows?.statistics() ?? estimateOf(plan);
    const reading = (rowCount + 1) * (this.level.deserialized ? 1 : DECODE_COST);
    // Whoever reads a lazy entry by its name expects that to fill it.
    if (isNamed) return reading * NAMED_DISCOUNT;
    return reading + (this.#keptRows() ? missingShareOf(this.entry, this.sources) : 1) * computeCost(plan);
  }

  /**
   * A guess at the cost of bringing the entry up to date, in values read from files. It leaves out a first fill that
   * somebody asked for.
   */
  pendingWork(): number {
    const { spec, usage } = this.entry;
    if (spec.isAutomatic && !usage.wasComplete) return workOfQuery(this.fillPlan.query, this.sources);
    const kept = this.#keptRows();
    if (!kept || this.definition.isSnapshot || !this.entry.usage.wasComplete) return 0;
    const isAsGoodAsCurrent = this.rows !== undefined || lacksOnlyFewRows(this.entry, this.sources);
    return (this.entry.backgroundWork ?? 0) + (isAsGoodAsCurrent ? 0 : pendingWorkOf(kept, this.sources).pending);
  }

  /** The entry's rows, for whatever version of its sources. */
  #keptRows(): CachedRows | undefined {
    return keepsRows(this.entry, this.definition) ? this.entry.rows : undefined;
  }

  #newFillPlan(): FillPlan {
    const { contentKey, entry } = this;
    const planned = this.planFill();
    const { query } = planned;
    const { maxBuildBytes, busyTable } = entry.parts;
    // A manual snapshot is taken at once, since its sources may be gone when a partition is first read.
    const top = this.definition.isSnapshot
      ? uncutPlan(query, contentKey, !entry.spec.isManual)
      : cutPlan(query, { contentKey, maxBuildBytes, busyTable });
    const entriesRead = cachedRelationsOf(query).filter((relation) => relation instanceof EntryRelation);
    return { ...planned, contentKey, busyTable, top, method: once(() => refreshMethodOfPart(top)), entriesRead };
  }

  #canUse({ contentKey, busyTable, top, method, entriesRead }: FillPlan): boolean {
    const busyNow = this.entry.parts.busyTable;
    const mayTurnJoins = busyNow !== busyTable && top.tables.size > 1;
    if (mayTurnJoins && !(busyNow && method().incrementalTables.has(busyNow))) return false;
    const isUnchanged = ({ entry, definition }: EntryRelation) =>
      !entry.isDropped && entry.definition.key === definition.key && entry.rows?.state !== 'failed';
    return contentKey === this.contentKey && entriesRead.every(isUnchanged) && haveLikeSizes(top.tables, this.sources);
  }

  #standingRows(): CachedRows | undefined {
    const { rows, spec } = this.entry;
    if (!rows || !keepsRows(this.entry, this.definition)) return undefined;
    // A manual snapshot follows its sources until it has been taken.
    const ignoresChanges = spec.isManual && rows.wasFilled;
    if (ignoresChanges) return rows;
    return rows.version === this.version && rows.state !== 'lost' ? rows : undefined;
  }
}
