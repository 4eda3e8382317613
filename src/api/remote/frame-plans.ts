// The relations of a session's DataFrames. Spark Connect resolves a plan anew for each action, but a DataFrame must
// keep its meaning. So before that would change, the frame is pinned: it becomes a hidden view, which holds a resolved plan.
import { randomUUID } from 'node:crypto';
import { foldUp } from '../../core/tree.js';
import type { FrameQuery } from '../../logical/frame-syntax.js';
import { tablesIn } from '../../logical/syntax.js';
import type { Message } from '../../remote/protocol.js';
import { relationOf } from '../../remote/relations.js';
import type { Cluster } from './cluster.js';
import { HIDDEN_VIEW_PREFIX } from './statements.js';

const VOLATILE_CALL = /\b(randn?|random|randstr|uniform|uuid|shuffle)\s*\(|\btablesample\b/i;

/** Whether SQL text in it draws a seed. */
function drawsSeed(root: Message): boolean {
  const seen = new Set<object>([root]);
  for (const node of seen)
    for (const [key, child] of Object.entries(node)) {
      if (key === 'text' && VOLATILE_CALL.test(child)) return true;
      if (typeof child === 'object' && child !== null && !ArrayBuffer.isView(child)) seen.add(child);
    }
  return false;
}

export class FramePlans {
  /** Built frames are forgotten with each pin, since they may rest on the pinned one. */
  #built = new WeakMap<FrameQuery, Message>();
  readonly #pinned = new WeakMap<FrameQuery, Message>();
  /** By lower-case name: the frames that read it and are not pinned. */
  readonly #readers = new Map<string, Set<WeakRef<FrameQuery>>>();
  readonly #collected = new FinalizationRegistry<() => void>((forget) => forget());

  constructor(private readonly cluster: Cluster) {}

  admit(frame: FrameQuery): void {
    if (frame.inputs.length > 0) return;
    for (const { name, isPath } of tablesIn(frame)) {
      if (isPath || name.length > 1) continue;
      const key = name[0].toLowerCase();
      const readers = this.#readers.get(key) ?? new Set();
      const reader = new WeakRef(frame);
      this.#readers.set(key, readers.add(reader));
      this.#collected.register(frame, () => readers.delete(reader));
    }
  }

  of(frame: FrameQuery): Message {
    return foldUp(frame, (node, inputs: Message[]) => this.#pinned.get(node) ?? relationOf(node, inputs), this.#built);
  }

  /** Call it when a temporary view is to be made, replaced or dropped, and run what it gives just before. */
  protectReaders(name: string): (signal: AbortSignal) => Promise<void> {
    const frames = [...(this.#readers.get(name.toLowerCase()) ?? [])].flatMap((reader) => reader.deref() ?? []);
    this.#readers.delete(name.toLowerCase());
    return async (signal) => {
      for (const frame of frames)
        await this.#pin(frame, signal).catch((error) => {
          // A frame that cannot be resolved has no meaning to keep.
          if (!/^42/.test(error.sqlState)) throw error;
        });
    };
  }

  /** With another seed each time, a plan would never match its own cache. */
  async fixSeeds(frame: FrameQuery, signal: AbortSignal): Promise<void> {
    if (drawsSeed(this.of(frame))) await this.#pin(frame, signal);
  }

  async #pin(frame: FrameQuery, signal: AbortSignal): Promise<void> {
    if (this.#pinned.has(frame)) return;
    const name = HIDDEN_VIEW_PREFIX + randomUUID().replaceAll('-', '');
    await this.cluster.complete({ command: { createView: { input: this.of(frame), name } } }, { signal });
    const { id, step } = frame;
    const input = { read: { table: { name } } };
    const alias = step.kind === 'Table' ? step.name.at(-1) : step.kind === 'Aliased' ? step.name : name;
    this.#pinned.set(frame, { common: { planId: id }, alias: { input, name: alias } });
    this.#built = new WeakMap();
  }
}
