#!/usr/bin/env node
// The `hearth` command.
import { constants } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import { Session } from '../api/session.js';
import { withoutSecrets } from '../core/secrets.js';
import { quoteIdentifier } from '../core/types.js';
import { version } from '../core/version.js';
import { openOrAttach } from './attach.js';
import { Destination } from './destination.js';
import { Exit, report } from './failures.js';
import { inspectorOf } from './remote-inspector.js';
import { MODES, type Mode } from './results.js';
import { linesOf } from './script.js';
import type { ServeFlags } from './serve.js';
import { restrictionsOf, serveForever } from './serve.js';
import { Shell } from './shell.js';
import { tell } from './style.js';

type Pairs = readonly (readonly [string, string])[];

type Flags = Readonly<{
  execute?: string[];
  file?: string;
  init?: string[];
  format?: Mode;
  silent?: boolean;
  ui?: boolean;
  database?: string;
  memory?: string;
  threads?: number;
  remote?: string;
  conf?: Pairs;
  hiveconf?: Pairs;
  define?: Pairs;
  hivevar?: Pairs;
}>;

const EXAMPLES = `
Examples:
  hearth                                      explore, in a temporary store
  hearth ./store --ui                         keep tables and caches, and watch them
  hearth serve ./store                        let PySpark and other processes use it
  hearth -e "SELECT * FROM 'sales.csv'" --format json
  hearth ./store -f report.sql -d day=2030-01-31 -S > report.tsv

Results go to standard output, and all else to standard error. The status is 1
after the first error. In the REPL, .help lists the commands and keys.`;

const collect = (value: string, values: string[] = []) => [...values, value];

function collectPair(pair: string, pairs: Pairs = []): Pairs {
  const at = pair.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('Write it as key=value.');
  return [...pairs, [pair.slice(0, at), pair.slice(at + 1)]];
}

function wholeNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

function portNumber(text: string): number {
  if (!/^\d{1,5}$/.test(text)) throw new InvalidArgumentError('It must be a number from 0 to 65535.');
  return Number(text);
}

/** A signal cancels what runs and closes the store, so that nothing temporary is left behind. */
function closeOnSignals(shell: Shell): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.once(signal, function close() {
      // The REPL takes Ctrl-C for itself.
      if (process.listenerCount(signal) > 0) return void process.prependOnceListener(signal, close);
      process.exitCode = 128 + constants.signals[signal];
      shell.cancel();
      void shell.inspector.session.close().finally(() => process.exit());
    });
}

async function runInput(shell: Shell, { execute, file, init = [], database, ui, silent }: Flags): Promise<void> {
  if (ui) await shell.runScript(['.ui']);
  if (database) await shell.inspector.session.query(`USE ${quoteIdentifier(database)}`);
  for (const path of init) await shell.runFile(path);
  if (execute) for (const sql of execute) await shell.runScript(sql.split('\n'));
  else if (file !== undefined && file !== '-') await shell.runFile(file);
  else if (!process.stdin.isTTY) await shell.runScript(linesOf(process.stdin, 'standard input'), 'stdin');
  else return (await import('./repl.js')).runRepl(shell, !silent);
  if (!ui) return;
  tell('The Storage page stays up until Ctrl-C.', 'faint');
  await new Promise(() => {});
}

const sessionOptionsOf = (path: string | undefined, { memory, threads, remote, conf = [], hiveconf = [] }: Flags) => ({
  path,
  memory,
  threads,
  remote,
  settings: Object.fromEntries([...hiveconf, ...conf]),
});

/** Runs `work` in a shell, and closes the session after it. */
async function inShell(session: Session, flags: Flags, work: (shell: Shell) => Promise<void>): Promise<void> {
  const { define = [], hivevar = [], silent = false } = flags;
  const shell = new Shell(inspectorOf(session), {
    mode: flags.format ?? (silent ? 'hive' : 'table'),
    variables: new Map([...define, ...hivevar]),
    isSilent: silent,
  });
  closeOnSignals(shell);
  try {
    await work(shell);
  } finally {
    await session.close();
    await shell.destination.close();
  }
}

async function run(path: string | undefined, flags: Flags): Promise<void> {
  await inShell(await openOrAttach(sessionOptionsOf(path, flags)), flags, (shell) => runInput(shell, flags));
}

async function runServer(path: string | undefined, flags: Flags & ServeFlags): Promise<void> {
  const session = await Session.open({ ...sessionOptionsOf(path, flags), ...restrictionsOf(flags) });
  await inShell(session, flags, async (shell) => {
    // Standard output is for the address alone.
    shell.destination = new Destination(process.stderr);
    if (flags.ui) await shell.runScript(['.ui']);
    for (const script of flags.init ?? []) await shell.runFile(script);
    await serveForever(session, flags);
  });
}

// If standard error itself fails, there is nowhere left to report that.
process.stderr.on('error', () => {});

const program = new Command('hearth')
  .enablePositionalOptions()
  .description("Run SQL in Spark's dialect. Without -e, -f or piped input, it opens a REPL.")
  .argument('[store]', 'a folder that keeps tables and caches (default: temporary)')
  .optionsGroup('Input:')
  .addOption(new Option('-e, --execute <sql>', 'run these statements and exit').argParser(collect).conflicts('file'))
  .option('-f, --file <path>', 'run the statements in this file and exit')
  .option('-i, --init <path>', 'run this file first', collect)
  .option('-d, --define <name=value>', `replace \${name} in statements by the value`, collectPair)
  .option('--hivevar <name=value>', 'the same as --define', collectPair)
  .optionsGroup('Output:')
  .addOption(new Option('--format <format>', 'how rows are printed; table unless -S is given').choices(MODES))
  .option('-S, --silent', 'print only rows, as spark-sql does')
  .option('--ui', 'serve the Storage page, which shows the cache')
  .optionsGroup('Session:')
  .option('--database <name>', 'start in this database')
  .option('--memory <size>', 'memory for the cache and queries, such as 4GB')
  .option('--threads <count>', 'worker threads (default: all cores)', wholeNumber)
  .option('-c, --conf <key=value>', 'a setting', collectPair)
  .option('--hiveconf <key=value>', 'the same as --conf', collectPair)
  .option('--remote <url>', 'run on Spark or a Hearth server, such as sc://host:15002')
  .optionsGroup('Help:')
  .version(version(), '-V, --version', 'print the version')
  .helpOption('-h, --help', 'print this')
  .addHelpText('after', EXAMPLES)
  .configureOutput({ outputError: (message, write) => write(withoutSecrets(message)) })
  .showHelpAfterError('hearth --help lists the options.')
  .action(run);

program
  .command('serve')
  .description('serve Spark Connect, and print the address with its token')
  .argument('[store]', 'a folder that keeps tables and caches (default: temporary)')
  .optionsGroup('Address:')
  .option('--port <number>', 'the port, or 0 for any free one (default: 15002)', portNumber)
  .option('--host <name>', 'where to listen; any but localhost needs TLS')
  .option('--tls-cert <path>', 'the certificate, in PEM')
  .option('--tls-key <path>', 'its private key, in PEM')
  .optionsGroup('Restrictions:')
  .option('--read-only', 'refuse changes to tables, views and files')
  .option('--allow <path>', 'read and write files only here; it may be repeated', collect)
  .option('--timeout <seconds>', 'cancel statements that run for longer', wholeNumber)
  .option('--max-sessions <count>', 'the most clients at a time (default: 100)', wholeNumber)
  .optionsGroup('Session:')
  .option('-i, --init <path>', 'run this file first', collect)
  .option('--ui', 'serve the Storage page too')
  .option('--memory <size>', 'memory for the cache and queries, such as 4GB')
  .option('--threads <count>', 'worker threads (default: all cores)', wholeNumber)
  .option('-c, --conf <key=value>', 'a setting for every client', collectPair)
  .showHelpAfterError('hearth serve --help lists the options.')
  .action(runServer);

program.parseAsync().catch((error: Error | Exit) => {
  // A signal has set the status already, and needs no message.
  if (process.exitCode) return;
  if (!(error instanceof Exit)) report(error);
  process.exitCode = error instanceof Exit ? error.status : 1;
});
