// The result of an aggregate or a top-N, merged from the partial rows that its input has for each piece of the driver.
// New pieces are merged into the last result. Nothing is ever taken out of one: when a piece goes, its groups are merged
// again from the partials that remain. So minimums stay right, and floating sums do not drift.

import { randomUUID } from 'node:crypto';
import { mapOverlapping } from '../../../core/map-overlapping.js';
import { type Morsel, rowCountOf } from '../../../runtime/pipeline/pipeline.js';
import type { BoundQuery } from '../../../runtime/pipeline/scans.js';
import type { Execution } from '../../../runtime/scheduler/execution.js';
import type { Block } from '../../../storage/block.js';
import { isLossOf } from '../../../storage/block-reader.js';
import { guessedBytesOf, inputOfBlock, rowCountOfBlocks } from '../blocks.js';
import type { CachedRows } from '../cached-rows.js';
import { EagerRows, type RunBlock } from '../eager-rows.js';
import { type BlockSource, directSource, type Filler, sourceOf } from '../filler.js';
import { changeBetween, type MergedPiece } from '../pieces.js';
import type { RowServices, RowsSpec } from '../rows-spec.js';
import { combinedStatistics, isBefore, isBeyond, shareBeyond } from './group-bounds.js';
import type { Addition } from './group-lookup.js';
import { type MergePlan, planAddition, planRemoval, SMALL_ROWS } from './merge-plan.js';
import type { Merger } from './merger.js';

/** What one run left: its blocks, and the pieces that they were merged from. Its last block carries this to disk. */
type Run = Readonly<{ identity: string; number: number; names: readonly string[]; pieces: readonly MergedPiece[] }>;

type Outcome = Block | BlockSource;

/** Few rows for the many groups of the last run's `blocks`. `overlapping` are the large ones that may have theirs. */
type SmallChange = Readonly<{ blocks: readonly Block[]; overlapping: readonly Block[]; added: Addition }>;

/** With fewer known groups for each added one, merging them all is as quick as looking the added ones up. */
const MIN_KNOWN_PER_ADDED = 4;

/** Fewer groups are merged again in less time than it takes to set up the look-ups. */
const MIN_PATCHED_ROWS = 1 << 14;
/** The table of a patch's groups cannot spill. */
const MAX_PATCH_BYTES = 4 << 20;

const bytesOf = (blocks: readonly (Block | undefined)[]) =>
  blocks.reduce((sum, block) => sum + (block ? guessedBytesOf(block) : Number.POSITIVE_INFINITY), 0);

export class MergedRows extends EagerRows {
  readonly kind = 'merged';
  readonly #partials: CachedRows;
  /** Its own, or until then that of an earlier version. */
  #lastRun: Run | undefined;
  #plannedRun: Run | undefined;

  /** The names of its blocks start with `key`. */
  constructor(
    spec: RowsSpec,
    plan: BoundQuery<CachedRows>,
    services: RowServices,
    private readonly key: string,
    private readonly merger: Merger,
    previous: CachedRows | undefined,
  ) {
    super(spec, plan, services);
    this.#partials = plan.rows.get(merger.input)!;
    const earlier = previous instanceof MergedRows ? previous : undefined;
    this.#lastRun = earlier ? earlier.#lastRun : this.#runOnDisk();
    this.inherit(this.#lastRun?.names ?? [], earlier);
  }

  protected knownNames(): readonly string[] | undefined {
    return this.#lastRun?.identity === this.identity ? this.#lastRun.names : undefined;
  }

  protected override onRunDone(): void {
    this.#lastRun = this.#plannedRun;
  }

  protected async planRun(filler: Filler): Promise<RunBlock[]> {
    await this.#partials.startReading(filler.execution);
    const merged = this.#partials.pieces()!;
    const outcomes = (await this.#fromLastRun(filler)) ?? (await this.#fromPartials(filler));
    // Partials that lost a block meanwhile have been cut anew, and their partitions are no longer the ones that were meant.
    if (this.#partials.pieces()?.some(({ name }, i) => name !== merged[i]?.name) ?? true) throw this.lossError();
    const names = outcomes.map((outcome) =>
      'summary' in outcome ? outcome.summary.name : `${this.key}.${randomUUID()}`,
    );
    const blocks = this.#partials.blocks();
    const pieces = merged.map((piece, i) => ({ ...piece, statistics: blocks[i]?.summary.statistics }));
    const run = { identity: this.identity, number: (this.#lastRun?.number ?? 0) + 1, names, pieces };
    this.#plannedRun = run;
    // Another process may have a store with another history, in which the numbers of a span mean other rows.
    const notes = { ...run, pieces: pieces.map(({ name }) => ({ name })) };
    return outcomes.map((outcome, i) => {
      if ('summary' in outcome) return { name: names[i] };
      return { name: names[i], source: outcome, notes: i === names.length - 1 ? notes : undefined };
    });
  }

  #runOnDisk(): Run | undefined {
    const stored = this.storedNames(this.key);
    this.inherit(stored);
    const runs = stored.flatMap((name) => (this.store.find(name, this)?.summary.notes as Run | undefined) ?? []);
    return runs.sort((a, b) => b.number - a.number)[0];
  }

  /** Undefined if the last run is of no use. */
  async #fromLastRun(filler: Filler): Promise<Outcome[] | undefined> {
    const { execution } = filler;
    const { groups, dependsOnOrder } = this.merger;
    const blocks = this.#lastRun?.names.map((name) => this.store.find(name, this));
    if (!blocks?.every((block) => block !== undefined)) return undefined;
    // If its entry has moved on, it has let go of them.
    this.inherit(this.#lastRun!.names);
    for (const block of blocks) execution.onEnd(this.store.pin(block));

    const { added, removed, isAtEnd } = changeBetween(this.#lastRun!.pieces, this.#partials.pieces()!);
    const isAddition = removed.length === 0 && (isAtEnd || !dependsOnOrder);
    if (!isAddition && (groups.length === 0 || removed.some(({ statistics }) => !statistics))) return undefined;
    const addedBlocks = await this.#computePartials(added, execution);
    if (!addedBlocks) return undefined;
    const withRows = addedBlocks.filter(({ summary }) => summary.rowCount > 0);
    const all = [...withRows.map(({ summary }) => summary.statistics), ...removed.map(({ statistics }) => statistics!)];
    const change = all.length > 0 ? combinedStatistics(groups, all) : undefined;

    if (!isAddition) {
      const plan = change && planRemoval(groups, blocks, change);
      return plan && [...this.#leftBy(plan, execution), ...(await this.#fromPartials(filler, plan))];
    }
    const plan = planAddition(groups, blocks, change);
    const morsels = added.flatMap((partition) => this.#partialMorsels(partition, execution));
    const large = plan.touched.filter(({ summary }) => summary.rowCount >= SMALL_ROWS);
    const isFewAmongMany = !plan.boundary && rowCountOfBlocks(large) > rowCountOfBlocks(withRows) * MIN_KNOWN_PER_ADDED;
    if (change && isFewAmongMany) {
      const small = { blocks, overlapping: large, added: { morsels, statistics: change } };
      if (this.merger.hasOnlyGroups) return this.#withNewGroups(small, filler);
      if (rowCountOfBlocks(large) >= MIN_PATCHED_ROWS && bytesOf(withRows) <= MAX_PATCH_BYTES)
        return this.#withChangedGroups(small, filler);
    }
    const rows = [...this.#morselsOf(plan.touched, execution), ...morsels];
    const byteCount = bytesOf([...plan.touched, ...withRows]);
    const merged = await this.merger.sourcesOf(rows, byteCount, plan.boundary && isBeyond(plan.boundary), filler);
    return [...this.#leftBy(plan, execution), ...merged];
  }

  /** A DISTINCT only gains rows, so its large blocks stay however the new ones are spread. */
  async #withNewGroups({ blocks, overlapping, added }: SmallChange, filler: Filler): Promise<Outcome[]> {
    const { execution } = filler;
    const unseen = await this.merger.lookupOf(added, filler).newAmong(this.#morselsOf(overlapping, execution));
    const plan = planAddition(this.merger.groups, blocks, undefined);
    const rows = [...this.#morselsOf(plan.touched, execution), ...unseen];
    return [...this.#leftBy(plan, execution), ...(await this.merger.sourcesOf(rows, 0, undefined, filler))];
  }

  /** Moves the changed groups out of the large blocks that have any, and merges only those with the added rows. */
  async #withChangedGroups({ blocks, overlapping, added }: SmallChange, filler: Filler): Promise<Outcome[]> {
    const { execution } = filler;
    const lookup = this.merger.lookupOf(added, filler);
    const changedRows = await lookup.changedIn(this.#morselsOf(overlapping, execution));
    const changedBlocks = overlapping.filter((_, i) => changedRows[i].length > 0);
    const plan = planAddition(this.merger.groups, blocks, undefined);
    const losesGroups = (list: readonly Block[]) => list.some((block) => changedBlocks.includes(block));
    const rewritten = plan.kept.filter(losesGroups).map((list) => this.#morselsOf(list, execution));
    const kept = plan.kept.filter((list) => !losesGroups(list));
    const rows = [...changedRows.flat(), ...this.#morselsOf(plan.touched, execution), ...added.morsels];
    const bytesPerGroup = bytesOf(overlapping) / rowCountOfBlocks(overlapping);
    const byteCount = rowCountOf(changedRows.flat()) * bytesPerGroup + bytesOf(plan.touched);
    return [
      ...this.#leftBy({ ...plan, kept }, execution),
      ...(await lookup.unchangedIn(rewritten)),
      ...(await this.merger.sourcesOf(rows, byteCount, undefined, filler)),
    ];
  }

  /** Merges all groups, or those beyond the plan's boundary. */
  async #fromPartials(filler: Filler, plan?: MergePlan): Promise<BlockSource[]> {
    const { execution } = filler;
    const boundary = plan?.boundary;
    const all = [...this.#partials.pieces()!.keys()];
    await this.#computePartials(all, execution);
    const blocks = this.#partials.blocks();
    const mayBeBeyond = (block: Block | undefined) => !block || !boundary || shareBeyond(boundary, block) > 0;
    const wanted = all.filter((partition) => mayBeBeyond(blocks[partition]));
    for (const block of blocks)
      execution.expiresAt = Math.min(execution.expiresAt, block?.summary.expiresAt ?? Infinity);
    const morsels = wanted.flatMap((partition) => this.#partialMorsels(partition, execution));
    const byteCount = bytesOf(wanted.map((partition) => blocks[partition]));
    return this.merger.sourcesOf(morsels, byteCount, boundary && isBeyond(boundary), filler);
  }

  /** Undefined once one of them finds no room. The rest are then computed as the merge reads them. */
  async #computePartials(partitions: readonly number[], execution: Execution): Promise<Block[] | undefined> {
    let hasRoom = true;
    const compute = async (partition: number) => {
      const block = hasRoom ? await this.#partials.blockAt(partition, execution) : undefined;
      hasRoom &&= block!.extent !== undefined || block!.paths.length > 0;
      return block!;
    };
    const blocks = await mapOverlapping(partitions, compute, this.fillsAtOnce);
    return hasRoom ? blocks : undefined;
  }

  #partialMorsels(partition: number, execution: Execution): Morsel[] {
    return this.#partials.morselsAt(partition, [...this.schema.keys()], execution, () => true);
  }

  /** The blocks that have none of the changed groups. */
  #leftBy({ kept, cut, boundary }: MergePlan, execution: Execution): Outcome[] {
    return [
      ...kept.map((blocks) => (blocks.length === 1 ? blocks[0] : directSource(...this.#morselsOf(blocks, execution)))),
      ...cut.map((blocks) => sourceOf(this.merger.filtered(this.#morselsOf(blocks, execution), isBefore(boundary!)))),
    ];
  }

  /** Takes pinned blocks of the last run. If one turns out to be damaged, the statement starts again without it. */
  #morselsOf(blocks: readonly Block[], execution: Execution): Morsel[] {
    return blocks.map((block) => {
      const { name, rowCount, expiresAt } = block.summary;
      execution.expiresAt = Math.min(execution.expiresAt, expiresAt);
      const onFailed = (error: unknown) => isLossOf(error, name) && this.store.remove(name);
      const input = inputOfBlock(block, [...this.schema.keys()]);
      const isInMemory = input.kind === 'batches';
      return { partition: 0, rowCount, isCached: true, isInMemory, open: () => ({ input }), onFailed };
    });
  }
}
