// The interactive shell.
import { createInterface } from 'node:readline';
import type { TextFormat } from '../api/results/text-formats.js';
import type { Session } from '../api/session.js';
import { splitStatements } from '../parser/parse.js';
import { printResult } from './print.js';

const [PROMPT, CONTINUATION] = ['hearth> ', '     ... '];

export async function runRepl(session: Session, format: TextFormat): Promise<void> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, prompt: PROMPT });
  let pending = '';
  let running: AbortController | undefined;
  const prompt = () => {
    terminal.setPrompt(pending ? CONTINUATION : PROMPT);
    terminal.prompt();
  };
  terminal.on('SIGINT', () => {
    if (running) return running.abort();
    pending = '';
    terminal.write('\n');
  });
  prompt();
  for await (const line of terminal) {
    try {
      const { statements, rest } = splitStatements(`${pending}${line}\n`);
      pending = rest;
      running = new AbortController();
      for (const sql of statements) {
        const result = await session.query(sql, { signal: running.signal });
        printResult(result, format);
        process.stderr.write(`${result.rowCount} rows in ${result.metrics.elapsedMs.toFixed(0)} ms\n`);
      }
    } catch (error) {
      process.stderr.write(`${(error as Error).message}\n`);
    }
    running = undefined;
    prompt();
  }
}
