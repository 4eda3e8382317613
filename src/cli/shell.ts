// Running statements and dot commands, for scripts and the REPL alike.
import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import type { Snapshot } from '../catalog/catalog.js';
import { cancelled, SqlError } from '../core/errors.js';
import type { StoragePage } from '../ui/server.js';
import { Destination } from './destination.js';
import { doubleQuoteHint } from './double-quotes.js';
import { Exit, scriptLines } from './failures.js';
import { Footer } from './footer.js';
import type { Inspector } from './inspector.js';
import { ProgressBar } from './progress.js';
import { endsOf, type Mode, type Printed, printAll, printEnds } from './results.js';
import { type Instruction, instructionsOf, isDotCommand, linesOf } from './script.js';
import { isCapable, tell } from './style.js';
import { substituted } from './variables.js';

export type ShellOptions = Readonly<{
  mode: Mode;
  variables: ReadonlyMap<string, string>;
  /** Turns off footers and progress bars. */
  isSilent: boolean;
}>;

/** The exit status that a shell reports for a program that SIGPIPE ended. */
const BROKEN_PIPE_STATUS = 141;
/** The lines that a table's frame, its footer and the prompts around it take. */
const LINES_AROUND_ROWS = 10;
const MIN_ROWS = 10;
const MAX_ROWS = 40;

/** Spark's shell has these as statements. */
const STATEMENT_ALIASES = /^(?:exit|quit|help|source\s+\S.*)$/is;

export class Shell {
  mode: Mode;
  destination = new Destination();
  /** The most rows to show on a terminal. If it is not set, the terminal's height decides. */
  maxRows: number | undefined;
  /** Footers are shown only at a terminal, unless `.timer on` asks for them. */
  hasFooter: boolean;
  readonly footer: Footer;
  page: StoragePage | undefined;
  /** A temporary store as it was at the last `.save`. */
  savedCatalog: Snapshot | undefined;
  #cancellation = new AbortController();
  readonly #openFiles = new Set<string>();

  constructor(
    readonly inspector: Inspector,
    private readonly options: ShellOptions,
  ) {
    this.mode = options.mode;
    this.hasFooter = process.stderr.isTTY === true && !options.isSilent;
    this.footer = new Footer(inspector);
  }

  get signal(): AbortSignal {
    return this.#cancellation.signal;
  }

  /** Stops the running statement and the scripts around it, until `resume`. */
  cancel(): void {
    this.#cancellation.abort();
  }

  resume(): void {
    this.#cancellation = new AbortController();
  }

  /** Stops at the first error, which gets its place if the script has a `name`. */
  async runScript(lines: AsyncIterable<string> | Iterable<string>, name?: string): Promise<void> {
    for await (const instruction of instructionsOf(lines)) {
      if (this.destination.isClosed) throw new Exit(BROKEN_PIPE_STATUS);
      if (this.signal.aborted) throw cancelled();
      await this.#run(instruction).catch((error) => {
        const line = instruction.line + (error instanceof SqlError ? (error.position?.line ?? 1) - 1 : 0);
        if (name && error instanceof Error && !scriptLines.has(error)) scriptLines.set(error, `${name}:${line}`);
        throw error;
      });
    }
  }

  async runFile(path: string): Promise<void> {
    const key = resolve(path);
    if (this.#openFiles.has(key)) throw new Error(`${path} reads itself.`);
    this.#openFiles.add(key);
    // The stream opens only once it has a reader, who then gets its errors.
    const bytes = { [Symbol.asyncIterator]: () => createReadStream(path)[Symbol.asyncIterator]() };
    await this.runScript(linesOf(bytes, path), path).finally(() => this.#openFiles.delete(key));
  }

  /** Runs `work` under a progress bar, if somebody is watching. */
  async withProgress<T>(work: (bar: ProgressBar | undefined) => Promise<T>): Promise<T> {
    const bar = isCapable(process.stderr) && !this.options.isSilent ? new ProgressBar() : undefined;
    return work(bar).finally(() => bar?.stop());
  }

  async #run({ text }: Instruction): Promise<void> {
    const expanded = substituted(text, this.options.variables, this.inspector.settings);
    const command = STATEMENT_ALIASES.test(expanded.trim()) ? `.${expanded.replace(/^source/i, 'read')}` : expanded;
    if (isDotCommand(command)) return (await import('./dot-commands.js')).runDotCommand(command, this);
    const startedAt = performance.now();
    const previous = this.inspector.lastQuery;
    const quotingHint = async () => (this.hasFooter ? doubleQuoteHint(expanded, this.inspector) : undefined);
    const printed = await this.withProgress((bar) => this.#print(expanded, bar)).catch(async (error) => {
      const hint = error instanceof SqlError && !this.signal.aborted && (await quotingHint());
      if (hint) error.message += `\n${hint}`;
      throw error;
    });
    const { lastQuery } = this.inspector;
    if (!this.hasFooter || this.destination.isClosed) return;
    await this.footer.print(printed, performance.now() - startedAt, lastQuery === previous ? undefined : lastQuery);
    const hint = await quotingHint();
    if (hint) tell(hint, 'warning');
  }

  async #print(sql: string, bar: ProgressBar | undefined): Promise<Printed> {
    const { inspector, mode, destination, signal } = this;
    const { settings } = inspector;
    const { size } = destination;
    const options = { signal, onProgress: bar?.update };
    if (!size || (mode !== 'table' && mode !== 'block') || this.maxRows === Number.POSITIVE_INFINITY) {
      const clearScreen = () => destination.path === undefined && bar?.stop();
      return printAll(inspector.stream(sql, options), mode, settings, destination, clearScreen);
    }
    const maxRows = this.maxRows ?? Math.max(MIN_ROWS, Math.min(MAX_ROWS, size.rows - LINES_AROUND_ROWS));
    const ends = await inspector.reduce(sql, options, (outputs) => endsOf(outputs, maxRows));
    bar?.stop();
    return printEnds(ends, mode, settings, destination);
  }
}
