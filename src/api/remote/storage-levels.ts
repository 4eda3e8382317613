// `storageLevel` gives no promise, so it answers with what the cluster last said. It is asked again whenever this
// session may have changed the cache.
import { StorageLevel } from '../../core/storage-level.js';
import type { FrameQuery } from '../../logical/frame-syntax.js';
import type { SparkSession } from '../../remote/spark-session.js';
import { levelOfWire } from '../../remote/types.js';
import type { FramePlans } from './frame-plans.js';

/** Frames that name the same table are the same to the cache. */
const keyOf = (frame: FrameQuery) =>
  frame.step.kind === 'Table' && !frame.step.isPath ? JSON.stringify(frame.step.name).toLowerCase() : frame;

export class StorageLevels {
  readonly #cached = new Map<unknown, Readonly<{ frame: FrameQuery; level: StorageLevel; isAsked: boolean }>>();

  constructor(
    private readonly spark: SparkSession,
    private readonly plans: FramePlans,
  ) {}

  of(frame: FrameQuery): StorageLevel {
    return this.#cached.get(keyOf(frame))?.level ?? StorageLevel.NONE;
  }

  /** Until the cluster has been asked. A second level does not replace the first. */
  expect(frame: FrameQuery, level: StorageLevel): void {
    if (this.of(frame) === StorageLevel.NONE) this.#cached.set(keyOf(frame), { frame, level, isAsked: false });
  }

  forget(frame: FrameQuery): void {
    this.#cached.delete(keyOf(frame));
  }

  /** By default it leaves out the frames whose `persist` is still to be sent. */
  async refresh(
    frames = [...this.#cached.values()].flatMap(({ frame, isAsked }) => (isAsked ? [frame] : [])),
  ): Promise<void> {
    await Promise.all(
      frames.map(async (frame) => {
        const level = await this.spark.analyze({ storageLevel: { relation: this.plans.of(frame) } }).then(
          ({ storageLevel }) => levelOfWire(storageLevel.level),
          // A frame that can no longer be resolved, as when its table was dropped, is not cached.
          () => StorageLevel.NONE,
        );
        if (level === StorageLevel.NONE) this.forget(frame);
        else if (this.#cached.has(keyOf(frame))) this.#cached.set(keyOf(frame), { frame, level, isAsked: true });
      }),
    );
  }
}
