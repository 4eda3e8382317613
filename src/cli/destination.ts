// Where results go: standard output or a file.
import { createWriteStream, openSync } from 'node:fs';
import type { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { type MaybeTerminal, type Paint, paintFor } from './style.js';

const DEFAULT_SIZE = { columns: 80, rows: 24 };

export class Destination {
  readonly paint: Paint;
  /** Set once the reader of the output has gone, as `head` does after enough lines. */
  isClosed = false;

  constructor(
    private readonly stream: Writable & MaybeTerminal = process.stdout,
    readonly path?: string,
  ) {
    this.paint = paintFor(stream);
    // Each write reports its own failure, so the event only needs a listener that keeps the process alive.
    if (stream.listenerCount('error') === 0) stream.on('error', () => {});
  }

  static file(path: string): Destination {
    try {
      return new Destination(createWriteStream(path, { fd: openSync(path, 'w') }), path);
    } catch (error) {
      throw new Error(`Cannot write to ${path}: ${(error as Error).message}`);
    }
  }

  /** The size of the terminal, or undefined if the output goes elsewhere. */
  get size(): typeof DEFAULT_SIZE | undefined {
    const { isTTY, columns, rows } = this.stream;
    return isTTY ? { columns: columns || DEFAULT_SIZE.columns, rows: rows || DEFAULT_SIZE.rows } : undefined;
  }

  /** Ends the text with a line break, and waits until the reader has room for more. */
  async writeLine(text: string): Promise<void> {
    if (this.isClosed) return;
    const error = await new Promise<NodeJS.ErrnoException | null | undefined>((resolve) =>
      this.stream.write(`${text}\n`, resolve),
    );
    if (error?.code === 'EPIPE') this.isClosed = true;
    else if (error) throw new Error(`Cannot write to ${this.path ?? 'standard output'}: ${error.message}`);
  }

  async close(): Promise<void> {
    if (this.path !== undefined && !this.stream.destroyed) await finished(this.stream.end());
  }
}
