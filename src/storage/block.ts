// A cached partition as the calling thread tracks it.
import type { Extent } from '../columnar/pool.js';
import type { StorageLevel } from '../core/storage-level.js';
import type { BlockSummary } from './block-format.js';
import type { Payload } from './block-writer.js';

/** The relation that blocks belong to. */
export interface BlockOwner {
  readonly level: StorageLevel;
  /** Where its files go. */
  folders(): readonly string[];
  /** A relation that is being read gives up no memory to a fill. */
  isBeingRead(): boolean;
  /** Nobody asked for an automatic entry, so it evicts no other blocks, and its own are evicted first. */
  isAutomatic(): boolean;
  /** The rows of a snapshot are not computed again, so they never expire. */
  isSnapshot(): boolean;
  /** Whether its blocks must go to disk rather than be dropped, whatever the level says. */
  mustKeepBlocks(): boolean;
  onEvicted(): void;
}

export type Block = {
  readonly summary: BlockSummary;
  owner: BlockOwner;
  /** How long computing the block took. */
  costMs: number;
  lastUsedAt: number;
  payload?: Payload;
  /** The pool memory under `payload`. */
  extent?: Extent;
  paths: readonly string[];
  fileBytes: number;
  diskReads: number;
  /** Tasks that are reading it. Its memory and files stay until they are done. */
  pins: number;
  writing?: Promise<void>;
  /** It gives up its memory as soon as it is safe to. */
  isEvicted?: boolean;
  isRemoved?: boolean;
};

export const memoryBytesOf = (block: Block) => block.extent?.length ?? 0;
export const diskBytesOf = (block: Block) => block.paths.length * block.fileBytes;

/** Time saved per byte, fading with age. Reading a block back from disk is cheap, so having one there halves its worth. */
export function worthOf(block: Block, now: number): number {
  if (block.owner.isAutomatic()) return 0;
  const secondsIdle = (now - block.lastUsedAt) / 1000;
  return ((block.costMs + 1) * (block.paths.length > 0 ? 0.5 : 1)) / (memoryBytesOf(block) * (secondsIdle + 1));
}
