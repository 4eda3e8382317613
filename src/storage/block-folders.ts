// Where block files live, and which were left by an earlier process.
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, rmdirSync, statSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import { crc32 } from 'node:zlib';
import { pauser } from '../core/pauses.js';
import { removeFile } from './block-files.js';

const BLOCK_FILE = /^([\w-]{43}(?:\.[\w-]+)*)\.\d\.block(\.[\w-]+\.tmp)?$/;

const SPILL_FILE = /^[\w-]{36}\.spill$/;

const hashIn = (name: string) => name.split('.')[0];

export type StoredFiles = Readonly<{ paths: string[]; fileBytes: number; modifiedMs: number }>;

export class BlockFolders {
  /** Files that no open block uses, by block name. */
  readonly #unclaimed = new Map<string, StoredFiles>();
  /** Their names, by the hash that they start with. */
  readonly #namesByHash = new Map<string, Set<string>>();
  readonly #known = new Set<string>();
  readonly #used = new Set<string>();

  /** Copies go to different folders as far as there are enough. */
  pathsFor(name: string, folders: readonly string[], copies: number): string[] {
    for (const folder of folders) this.#used.add(folder);
    const first = folders.length > 1 ? crc32(name) : 0;
    const paths: string[] = [];
    // Every refresh names its blocks, and `join` would go through each character of the path.
    for (let copy = 0; copy < copies; copy++)
      paths.push(`${folders[(first + copy) % folders.length]}${sep}${name}.${copy}.block`);
    return paths;
  }

  spillPath(folders: readonly string[]): string {
    this.scan(folders);
    const name = randomUUID();
    const folder = folders[crc32(name) % folders.length];
    this.#used.add(folder);
    return join(folder, `${name}.spill`);
  }

  /** Notes the blocks in folders that are seen for the first time. */
  scan(folders: readonly string[]): void {
    for (const folder of folders) for (const path of this.#filesIfNew(folder)) this.#note(path);
  }

  /** The same without stalling the event loop, for when the store opens. */
  async scanGradually(folders: readonly string[]): Promise<void> {
    const pause = pauser();
    for (const path of folders.flatMap((folder) => this.#filesIfNew(folder))) {
      this.#note(path);
      await pause();
    }
  }

  /** Gives the paths of a folder's files the first time, and none after that. */
  #filesIfNew(folder: string): string[] {
    if (this.#known.has(folder)) return [];
    this.#known.add(folder);
    return existsSync(folder) ? readdirSync(folder).map((file) => join(folder, file)) : [];
  }

  #note(path: string): void {
    const [, name, isUnfinished] = BLOCK_FILE.exec(basename(path)) ?? [];
    if (isUnfinished || SPILL_FILE.test(basename(path))) removeFile(path);
    else if (name) {
      const { size, mtimeMs } = statSync(path);
      this.leave(name, [...(this.#unclaimed.get(name)?.paths ?? []), path], size, mtimeMs);
    }
  }

  removeEmptyFolders(): void {
    for (const folder of this.#used) if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
  }

  unclaimedNames(): string[] {
    return [...this.#unclaimed.keys()];
  }

  unclaimedNamesOf(hash: string): string[] {
    return [...(this.#namesByHash.get(hash) ?? [])];
  }

  has(name: string): boolean {
    return this.#unclaimed.has(name);
  }

  claim(name: string): StoredFiles | undefined {
    const files = this.#unclaimed.get(name);
    if (!files) return undefined;
    this.#unclaimed.delete(name);
    const peers = this.#namesByHash.get(hashIn(name))!;
    peers.delete(name);
    if (peers.size === 0) this.#namesByHash.delete(hashIn(name));
    return files;
  }

  leave(name: string, paths: string[], fileBytes: number, modifiedMs = Date.now()): void {
    this.#unclaimed.set(name, { paths, fileBytes, modifiedMs });
    this.#namesByHash.set(hashIn(name), (this.#namesByHash.get(hashIn(name)) ?? new Set<string>()).add(name));
  }

  /** Deletes the oldest unclaimed blocks until the rest fit. */
  trim(maxBytes: number): void {
    let keptBytes = 0;
    for (const [name, { paths, fileBytes }] of [...this.#unclaimed].sort(
      ([, a], [, b]) => b.modifiedMs - a.modifiedMs,
    )) {
      keptBytes += paths.length * fileBytes;
      if (keptBytes > maxBytes) this.claim(name)!.paths.forEach(removeFile);
    }
  }
}
