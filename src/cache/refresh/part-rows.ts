// The rows of all the parts of one entry. For a new version of its sources, a part that reads nothing new keeps its
// rows, and each other one gets new rows that take over what they can from the old.

import { digest } from '../../logical/canonical.js';
import type { CachedRelation, TableSnapshot } from '../../logical/table.js';
import { TABLE_SHARE } from '../../runtime/memory/spill-policy.js';
import type { BoundQuery } from '../../runtime/pipeline/scans.js';
import type { CachedRows } from '../rows/cached-rows.js';
import { FollowingRows } from '../rows/following-rows.js';
import { KeptSteps } from '../rows/kept-steps.js';
import type { Lineage } from '../rows/lineage.js';
import { lineageOf, versionOfScan } from '../rows/lineage.js';
import { MergedRows } from '../rows/merging/merged-rows.js';
import { Merger } from '../rows/merging/merger.js';
import { PartitionedRows } from '../rows/partitioned-rows.js';
import { RangedRows } from '../rows/ranged-rows.js';
import type { Role, RowServices, RowsSpec } from '../rows/rows-spec.js';
import { emptyUsage } from '../rows/rows-spec.js';
import { UnionRows } from '../rows/union-rows.js';
import { WholeRows } from '../rows/whole-rows.js';
import type { Sources } from '../sources.js';
import { overSources } from '../sources.js';
import { PartRelation } from './cut-plan.js';
import { type Part, scansOf } from './part.js';

/** One version of what an entry reads. */
export type PartInputs = Readonly<{
  sources: Sources;
  /** For another entry or a checkpoint. */
  rowsOf(relation: CachedRelation): CachedRows;
}>;

type Held = Readonly<{ role: Role; rows: CachedRows; steps: KeptSteps }>;

/** What a part is to the entry, and what merges its rows if they are partial. */
type Use = Readonly<{ role: Role; merger?: Merger }>;

/** A table in the version that the last rows were made from, and how often it has had another. */
type ReadTable = Readonly<{ table: TableSnapshot; changeCount: number }>;

/** Letting another table drive costs more than computing the entry once, so a single change is no reason to. */
const MIN_CHANGES_OF_BUSY = 3;

const heldKeyOf = ({ key }: Part, { role }: Use) => `${role} ${key}`;

export class PartRows {
  #held = new Map<string, Held>();
  /** By identity. */
  #tables = new Map<string, ReadTable>();

  constructor(private readonly services: RowServices) {}

  /** How large the join tables of a part may be. */
  get maxBuildBytes(): number {
    return this.services.runtime.pool.budgetBytes * TABLE_SHARE;
  }

  /** The identity of a table that keeps changing, if no other has changed. */
  get busyTable(): string | undefined {
    const changed = [...this.#tables].filter(([, { changeCount }]) => changeCount > 0);
    const isBusy = changed.length === 1 && changed[0][1].changeCount >= MIN_CHANGES_OF_BUSY;
    return isBusy ? changed[0][0] : undefined;
  }

  /** In the versions that the last rows were made from. */
  get tablesRead(): TableSnapshot[] {
    return Array.from(this.#tables.values(), ({ table }) => table);
  }

  /** The rows of the parts that only serve to make others. */
  get supporting(): CachedRows[] {
    return [...this.#held.values()].flatMap(({ role, rows }) => (role === 'support' ? rows : []));
  }

  /** Moves to a new version, and gives the rows of `top`, which `spec` describes. It computes nothing. */
  advance(top: Part, spec: RowsSpec, inputs: PartInputs): CachedRows {
    this.#countChanges(top, inputs.sources);
    const next = new Map<string, Held>();
    const rowsOf = (part: Part, use: Use): CachedRows => {
      const key = heldKeyOf(part, use);
      if (!next.has(key)) next.set(key, this.#advancePart(part, use, bind(part, use), spec, inputs.sources));
      return next.get(key)!.rows;
    };
    const bind = (part: Part, use: Use): BoundQuery<CachedRows> => {
      let below: Use = { role: 'support' };
      if (part.kind === 'merged') below = { role: 'support', merger: new Merger(part.query.root) };
      if (part.kind === 'union') below = { ...use, role: use.role === 'support' ? 'support' : 'branch' };
      const rows = new Map<CachedRelation, CachedRows>();
      for (const scan of scansOf(part.query)) {
        if (scan.kind !== 'InMemoryTableScan') continue;
        const { relation } = scan;
        rows.set(relation, relation instanceof PartRelation ? rowsOf(relation.part, below) : inputs.rowsOf(relation));
      }
      return { query: overSources(part.query, inputs.sources), rows };
    };
    const result = rowsOf(top, { role: 'result' });
    // The new rows have taken hold by now, so the blocks that did not change stay.
    for (const [key, { rows, steps }] of this.#held) {
      if (next.get(key)?.rows !== rows) rows.disown();
      if (!next.has(key)) steps.close();
    }
    this.#held = next;
    return result;
  }

  dropJoinTables(): void {
    for (const { steps } of this.#held.values()) steps.drop();
  }

  clear(keepOnDisk: boolean): void {
    for (const { rows, steps } of this.#held.values()) {
      rows.disown(keepOnDisk);
      steps.close();
    }
    this.#held.clear();
    this.#tables.clear();
  }

  #countChanges({ tables }: Part, sources: Sources): void {
    // A table that was replaced drops out, since its snapshot holds rows.
    const next = new Map<string, ReadTable>();
    for (const identity of tables.keys()) {
      const leaf = sources.get(identity);
      if (leaf?.kind !== 'Scan') continue;
      const known = this.#tables.get(identity);
      const changeCount = known ? known.changeCount + Number(leaf.table.version !== known.table.version) : 0;
      next.set(identity, { table: leaf.table, changeCount });
    }
    this.#tables = next;
  }

  #advancePart(part: Part, use: Use, plan: BoundQuery<CachedRows>, ofEntry: RowsSpec, sources: Sources): Held {
    const { role } = use;
    const old = this.#held.get(heldKeyOf(part, use));
    let spec = ofEntry;
    if (role !== 'result') {
      const identity = digest(`${part.key} ${scansOf(plan.query).map((scan) => versionOfScan(scan, plan))}`);
      if (old?.rows.identity === identity && old.rows.state === 'usable') return old;
      spec = { ...ofEntry, identity, role };
    }
    // Supporting rows take only spare memory, and their time is counted by the rows that wait for them.
    if (role === 'support')
      spec = { ...spec, isAutomatic: true, usage: emptyUsage(), dictionaries: undefined, indexes: undefined };
    const steps = old?.steps ?? new KeptSteps(this.services.store);
    if (part.followed.size === 0) steps.close();
    const lineage = part.kind === 'rowWise' ? lineageOf(part, plan, sources, steps) : undefined;
    const rows = lineage
      ? this.#rowWiseRows(use, spec, plan, lineage, old?.rows)
      : this.#otherRows(part, spec, plan, old?.rows);
    rows.own();
    return { role, rows, steps };
  }

  #otherRows(part: Part, spec: RowsSpec, plan: BoundQuery<CachedRows>, previous: CachedRows | undefined): CachedRows {
    const { services } = this;
    if (part.kind === 'union') return new UnionRows(spec, plan, services);
    if (part.kind === 'merged')
      return new MergedRows(spec, plan, services, part.key, new Merger(part.query.root), previous);
    return new WholeRows(spec, plan, services);
  }

  #rowWiseRows(
    { merger }: Use,
    spec: RowsSpec,
    plan: BoundQuery<CachedRows>,
    lineage: Lineage,
    previous: CachedRows | undefined,
  ): CachedRows {
    const { services } = this;
    const { driver } = lineage;
    const isNumbered = driver.kind === 'FileScan' && driver.table.numbered !== undefined;
    const isEager = driver.kind === 'InMemoryTableScan' && !plan.rows.get(driver.relation)!.isLazy;
    // Random values follow the driver's partitions, which may be cut differently between two fills.
    if (spec.isSnapshot && (isNumbered || isEager)) return new WholeRows(spec, plan, services);
    if (isNumbered) return new RangedRows(spec, plan, services, lineage, merger, previous);
    if (isEager) return new FollowingRows(spec, plan, services, lineage, previous);
    return new PartitionedRows(spec, plan, services, lineage, merger, previous);
  }
}
