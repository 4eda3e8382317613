// The cache entries of DataFrames. `persist()` is synchronous and analysis is not, so an entry is pending
// until the next statement of any session settles it.
import { cancelled } from '../core/errors.js';
import { StorageLevel } from '../core/storage-level.js';
import type { Engine } from '../engine/engine.js';
import type { SessionState } from '../engine/session-state.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { FrameQuery } from '../logical/frame-syntax.js';
import { type View, viewIn } from '../logical/plan.js';
import type { Execution } from '../runtime/scheduler/execution.js';
import type { Entry } from './entry.js';

/** `entry` is absent while it is pending. It may be that of an equal plan, which was cached first. */
type Claim = { level: StorageLevel; entry?: Entry };
type Work = (execution: Execution) => Promise<unknown>;

const viewOf = async (frame: FrameQuery, context: StatementContext) => viewIn(await context.analyze(frame, frame));

export class FrameCache {
  readonly #claims = new WeakMap<FrameQuery, Claim>();
  readonly #sessions = new WeakMap<Entry, SessionState>();
  readonly #pending: Work[] = [];
  #settling: Promise<unknown> | undefined;
  readonly #cleanups = new Set<() => void>();

  constructor(private readonly engine: Engine) {}

  get hasPending(): boolean {
    return this.#pending.length > 0;
  }

  /** `work` runs before any statement that starts later. */
  defer(work: Work): void {
    this.#pending.push(work);
  }

  /** Work that a cancelled statement broke off is left for the next. */
  async settle(execution: Execution): Promise<void> {
    while (this.hasPending) {
      this.#settling ??= this.#pending[0](execution)
        .then(
          () => this.#pending.shift(),
          () => execution.isCancelled || this.#pending.shift(),
        )
        .finally(() => {
          this.#settling = undefined;
        });
      await execution.waitFor(this.#settling);
    }
  }

  ownsEntry(frame: FrameQuery): boolean {
    return this.#claimOf(frame)?.entry?.origin === frame;
  }

  levelOf(frame: FrameQuery): StorageLevel {
    const claim = this.#claimOf(frame);
    return claim?.entry?.spec.level ?? claim?.level ?? StorageLevel.NONE;
  }

  /** A frame that cannot be analyzed gets no entry. Its next action reports why. */
  persist(frame: FrameQuery, level: StorageLevel, contextFor: (execution: Execution) => StatementContext): void {
    if (level === StorageLevel.NONE || this.#claimOf(frame)) return;
    const claim: Claim = { level };
    this.#claims.set(frame, claim);
    this.defer(async (execution) => {
      const context = contextFor(execution);
      const view = await viewOf(frame, context).catch(() => undefined);
      if (this.#claims.get(frame) !== claim) return;
      if (!view && execution.isCancelled) throw cancelled();
      if (view) claim.entry = this.#add(frame, view, level, context);
      else this.#claims.delete(frame);
    });
  }

  /** Takes effect at once where the frame itself was persisted, and gives whether it was. */
  forget(frame: FrameQuery): boolean {
    const claim = this.#claimOf(frame);
    this.#claims.delete(frame);
    if (claim?.entry) this.engine.cache.drop(claim.entry);
    return claim?.entry !== undefined;
  }

  async dropEqual(frame: FrameQuery, context: StatementContext): Promise<void> {
    const view = await viewOf(frame, context).catch(() => undefined);
    const entry = view && this.engine.cache.find(view, context.settings);
    if (entry && !this.#claimOf(frame)) this.engine.cache.drop(entry);
  }

  /** The result runs `cleanup` sooner. */
  onClose(cleanup: () => void): () => void {
    this.#cleanups.add(cleanup);
    return () => this.#cleanups.delete(cleanup) && cleanup();
  }

  endSession(session: SessionState): void {
    const { cache, catalog } = this.engine;
    for (const entry of cache.entries) if (this.#sessions.get(entry) === session) cache.drop(entry, catalog.isDurable);
  }

  close(): void {
    for (const cleanup of this.#cleanups) cleanup();
    this.#cleanups.clear();
  }

  #claimOf(frame: FrameQuery): Claim | undefined {
    const claim = this.#claims.get(frame);
    return claim?.entry && !this.engine.cache.entries.includes(claim.entry) ? undefined : claim;
  }

  #add(frame: FrameQuery, view: View, level: StorageLevel, context: StatementContext): Entry {
    const { cache } = this.engine;
    const equal = cache.find(view, context.settings);
    if (equal && !equal.spec.isAutomatic) return equal;
    if (equal) cache.drop(equal);
    const analyze = () => viewOf(frame, context.refreshed());
    const entry = cache.add(view, { name: undefined, level, isManual: false, analyze }, context.settings);
    this.#sessions.set(entry, context.session);
    return entry;
  }
}
