// Cutting input into SQL statements and dot commands, a line at a time.
import { SqlError } from '../core/errors.js';
import { splitStatements } from '../parser/parse.js';

/** `line` counts from 1. */
export type Instruction = Readonly<{ text: string; line: number }>;

export const isDotCommand = (text: string) => /^\s*\.[a-z]/i.test(text);

/** Cutting reads all pending text, so it waits for a line that looks like the end of a statement. */
const mayEndStatement = (line: string) => /;\s*(--.*|\/\*.*)?\s*$|\*\/\s*$/.test(line);

const breaksIn = (text: string) => text.split('\n').length - 1;

function split(text: string): ReturnType<typeof splitStatements> {
  try {
    return splitStatements(text);
  } catch (error) {
    if (!(error instanceof SqlError) || !error.span) throw error;
    // The text ends inside a comment, which a later line may close.
    const { statements, rest } = splitStatements(text.slice(0, error.span.start));
    return { statements, rest: rest + text.slice(error.span.start) };
  }
}

class ScriptReader {
  #pending = '';
  /** The line on which the pending text starts. */
  #line = 1;

  /** Gives the instructions that the line completes. */
  push(line: string): Instruction[] {
    const earlier = isDotCommand(line) ? this.#cut() : [];
    if (isDotCommand(line) && this.#pending === '') return [...earlier, { text: line.trim(), line: this.#line++ }];
    this.#pending += `${line}\n`;
    return mayEndStatement(line) ? [...earlier, ...this.#cut()] : earlier;
  }

  /** `unfinished` is a last statement without its semicolon. */
  end(): Readonly<{ finished: Instruction[]; unfinished: Instruction[] }> {
    const finished = this.#cut();
    return { finished, unfinished: this.#pending === '' ? [] : [{ text: this.#pending.trimEnd(), line: this.#line }] };
  }

  #cut(): Instruction[] {
    const source = this.#pending;
    const { statements, rest } = split(source);
    let offset = 0;
    const lineAt = (position: number) => {
      this.#line += breaksIn(source.slice(offset, position));
      offset = position;
      return this.#line;
    };
    const instructions = statements.map((text) => ({ text, line: lineAt(source.indexOf(`${text};`, offset)) }));
    lineAt(source.length - rest.length);
    this.#pending = rest;
    return instructions;
  }
}

export async function* instructionsOf(lines: AsyncIterable<string> | Iterable<string>): AsyncGenerator<Instruction> {
  const reader = new ScriptReader();
  for await (const line of lines) yield* reader.push(line);
  const { finished, unfinished } = reader.end();
  yield* [...finished, ...unfinished];
}

/** Whether Enter should run the text rather than start another line. */
export function isComplete(text: string): boolean {
  if (/^\s*(exit|quit|help)\s*$/i.test(text)) return true;
  const reader = new ScriptReader();
  for (const line of text.split('\n')) reader.push(line);
  return reader.end().unfinished.length === 0;
}

/** Splits the bytes into lines. `name` says in messages where they come from. */
export async function* linesOf(bytes: AsyncIterable<Uint8Array>, name: string): AsyncGenerator<string> {
  const { getBOMEncoding, TextDecoder } = await import('@exodus/bytes/encoding-lite.js');
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let rest = '';
  try {
    for await (const chunk of bytes) {
      decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? 'utf-8', { fatal: true });
      const lines = decoder.decode(chunk, { stream: true }).split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop()!;
      yield* lines;
    }
    yield rest + (decoder?.decode() ?? '');
  } catch (error) {
    const reason = error instanceof TypeError ? 'it is not UTF-8 text.' : (error as Error).message;
    throw new Error(`Cannot read ${name}: ${reason}`);
  }
}
