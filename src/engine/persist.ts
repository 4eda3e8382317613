// `persist()` and `unpersist()` of a DataFrame. They return at once, and take effect before any later statement.

import { cancelled } from '../core/errors.js';
import { StorageLevel } from '../core/storage-level.js';
import type { FrameQuery } from '../logical/frame-syntax.js';
import { viewIn } from '../logical/plan.js';
import type { Engine } from './engine.js';
import type { SessionState } from './session-state.js';
import { StatementContext } from './statement-context.js';

const viewOf = async (frame: FrameQuery, context: StatementContext) => viewIn(await context.analyze(frame, frame));

/** A frame that cannot be analyzed gets no entry. Its next action reports why. */
export function persistFrame(frame: FrameQuery, level: StorageLevel, engine: Engine, session: SessionState): void {
  const { frames } = engine;
  if (level === StorageLevel.NONE || frames.requestOf(frame)) return;
  const request = frames.request(frame, level);
  engine.deferred.add(async (execution) => {
    const context = new StatementContext(engine, session, execution);
    const view = await viewOf(frame, context).catch(() => undefined);
    if (frames.requestOf(frame) !== request) return;
    if (!view && execution.isCancelled) throw cancelled();
    const analyze = async () => {
      // The execution has ended by then, so loading names must not wait on it.
      const later = context.refreshed();
      return viewIn(await later.analyzeWith(await later.loader.namesFor(frame), frame, frame));
    };
    if (view) frames.grant(request, view, { analyze, session }, context.settings);
    else frames.forget(frame);
  });
}

/** For a frame that was not persisted itself: drops the entry of an equal plan. */
export function unpersistEqual(frame: FrameQuery, engine: Engine, session: SessionState): void {
  engine.deferred.add(async (execution) => {
    const context = new StatementContext(engine, session, execution);
    const view = await viewOf(frame, context).catch(() => undefined);
    const entry = view && engine.cache.find(view, context.settings);
    if (entry && !engine.frames.requestOf(frame)) engine.cache.drop(entry);
  });
}
