// Which DataFrames have asked to be cached. `persist()` is synchronous and analysis is not, so a request is pending
// until a statement has analyzed its DataFrame.

import type { Settings } from '../core/settings.js';
import { StorageLevel } from '../core/storage-level.js';
import type { FrameQuery } from '../logical/frame-syntax.js';
import type { View } from '../logical/plan.js';
import type { Entry, EntrySpec } from './entry.js';
import type { CacheManager } from './manager.js';

/** `entry` is absent while it is pending. It may be that of an equal plan, which was cached first. */
export type FrameRequest = { readonly level: StorageLevel; entry?: Entry };

export class FrameEntries {
  /** By the identity of the frame. */
  readonly #requests = new Map<string, FrameRequest>();

  constructor(private readonly cache: CacheManager) {}

  /** A request ends with its entry, which UNCACHE and CLEAR CACHE may drop. */
  requestOf(frame: FrameQuery): FrameRequest | undefined {
    const request = this.#requests.get(frame.identity);
    return request && !this.#hasEnded(request) ? request : undefined;
  }

  #hasEnded({ entry }: FrameRequest): boolean {
    return entry !== undefined && this.cache.byOrigin(entry.origin) !== entry;
  }

  ownsEntry(frame: FrameQuery): boolean {
    return this.requestOf(frame)?.entry?.origin === frame.identity;
  }

  levelOf(frame: FrameQuery): StorageLevel {
    const request = this.requestOf(frame);
    return request?.entry?.spec.level ?? request?.level ?? StorageLevel.NONE;
  }

  request(frame: FrameQuery, level: StorageLevel): FrameRequest {
    for (const [identity, other] of this.#requests) if (this.#hasEnded(other)) this.#requests.delete(identity);
    const request = { level };
    this.#requests.set(frame.identity, request);
    return request;
  }

  /** Gives a pending request the entry of an equal plan, or a new one. */
  grant(request: FrameRequest, view: View, spec: Pick<EntrySpec, 'analyze' | 'session'>, settings: Settings): void {
    const equal = this.cache.find(view, settings);
    if (equal && !equal.spec.isAutomatic) {
      request.entry = equal;
      return;
    }
    if (equal) this.cache.drop(equal);
    request.entry = this.cache.add(view, { ...spec, name: undefined, level: request.level, isManual: false }, settings);
  }

  /** Ends the frame's request, and gives whether it had an entry. */
  forget(frame: FrameQuery): boolean {
    const entry = this.requestOf(frame)?.entry;
    this.#requests.delete(frame.identity);
    if (entry) this.cache.drop(entry);
    return entry !== undefined;
  }
}
