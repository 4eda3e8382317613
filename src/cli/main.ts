#!/usr/bin/env node
// The `hearth` command.
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { Command, Option } from 'commander';
import { TEXT_FORMATS, type TextFormat } from '../api/results/text-formats.js';
import { Session } from '../api/session.js';
import { version } from '../core/version.js';
import { splitStatements } from '../parser/parse.js';
import { printResult } from './print.js';

type Flags = Readonly<{
  execute?: string;
  file?: string;
  format: TextFormat;
  memory?: string;
  threads?: number;
  conf?: string[];
}>;

function settingsOf(pairs: readonly string[] = []): Record<string, string> {
  return Object.fromEntries(
    pairs.map((pair) => {
      if (!pair.includes('=')) throw new Error(`--conf takes key=value, not '${pair}'.`);
      return [pair.slice(0, pair.indexOf('=')), pair.slice(pair.indexOf('=') + 1)];
    }),
  );
}

async function scriptOf({ execute, file }: Flags): Promise<string | undefined> {
  if (execute !== undefined) return execute;
  if (file !== undefined) return readFileSync(file, 'utf8');
  return process.stdin.isTTY ? undefined : text(process.stdin);
}

async function run(path: string | undefined, flags: Flags): Promise<void> {
  const script = await scriptOf(flags);
  const session = await Session.open({
    path,
    memory: flags.memory,
    threads: flags.threads,
    settings: settingsOf(flags.conf),
  });
  try {
    if (script === undefined) return await (await import('./repl.js')).runRepl(session, flags.format);
    const { statements, rest } = splitStatements(script);
    for (const sql of rest ? [...statements, rest] : statements) printResult(await session.query(sql), flags.format);
  } finally {
    await session.close();
  }
}

new Command('hearth')
  .description("Run SQL in Spark's dialect. Without -e, -f or piped input, it opens a REPL.")
  .version(version())
  .argument('[store]', 'a folder that keeps tables and caches; without it they end with the process')
  .option('-e, --execute <sql>', 'run these statements and exit')
  .option('-f, --file <path>', 'run the statements in this file and exit')
  .addOption(new Option('--format <format>', 'how rows are printed').choices(TEXT_FORMATS).default('table'))
  .option('--memory <size>', 'memory for the cache and queries, such as 4GB')
  .option('--threads <count>', 'worker threads', Number)
  .option('--conf <key=value>', 'a setting; may be repeated', (pair: string, pairs: string[] = []) => [...pairs, pair])
  .action(run)
  .parseAsync()
  .catch((error: Error) => {
    process.stderr.write(`${error.message}\n`);
    process.exitCode = 1;
  });
