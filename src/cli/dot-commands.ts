// The commands that start with a dot.
import { homedir } from 'node:os';
import { lazyRequire } from '../core/lazy-require.js';
import { bytesText, plural } from '../core/quantities.js';
import { didYouMean } from '../core/suggest.js';
import { Destination } from './destination.js';
import { Exit } from './failures.js';
import { LocalInspector } from './inspector.js';
import { cacheReport, nameSql, schemaReport, summaryReport, tablesReport } from './reports.js';
import { MODES } from './results.js';
import type { Shell } from './shell.js';
import { printable, tell } from './style.js';
import { type Excerpt, fittedTable } from './tables/fit.js';

const cliTable = lazyRequire<typeof import('cli-table3')>('cli-table3');

export type DotCommand = Readonly<{
  /** The argument as the help shows it, in brackets if it may be left out. */
  argument?: string;
  /** What Tab offers for the argument. A list also gives all the values that are allowed. */
  takes?: 'path' | 'table' | readonly string[];
  doc: string;
  run(argument: string, shell: Shell): unknown;
}>;

const KEYS = [
  ['Tab', 'Complete a keyword, table, column, function or path'],
  ['Up, Down', 'Move between lines, then through the history'],
  ['Ctrl-R', 'Search the history'],
  ['Alt-Enter', 'Start a new line without running'],
  ['Ctrl-C', 'Cancel the query, or drop what is typed'],
  ['Ctrl-D', 'Leave'],
];

export const withHome = (path: string) => path.replace(/^~(?=\/|$)/, () => homedir());
const pathOf = (argument: string) => withHome(argument.replace(/^(['"])(.*)\1$/, '$2'));
const usageOf = (name: string) => `.${name} ${DOT_COMMANDS[name].argument ?? ''}`.trim();

async function show({ columns, rows }: Excerpt, { destination }: Shell, ifEmpty: string): Promise<void> {
  if (rows.length === 0) return tell(ifEmpty, 'faint');
  const excerpt = { columns, rows: rows.map((row) => row.map((cell) => cell && printable(cell))) };
  await destination.writeLine(fittedTable(excerpt, destination.size?.columns, destination.paint).lines.join('\n'));
}

function help(_: string, { destination }: Shell): Promise<void> {
  const { paint, size } = destination;
  const rows = [...Object.entries(DOT_COMMANDS).map(([name, { doc }]) => [usageOf(name), doc]), ['', ''], ...KEYS];
  const nameWidth = Math.max(...rows.map(([name]) => name.length)) + 2;
  const docWidth = Math.max(...rows.map(([, doc]) => doc.length)) + 2;
  const table = new (cliTable())({
    chars: { 'top-left': '╭', 'top-right': '╮', 'bottom-left': '╰', 'bottom-right': '╯' },
    colWidths: [nameWidth, Math.max(nameWidth, Math.min(docWidth, (size?.columns ?? Infinity) - nameWidth - 3))],
    wordWrap: true,
    style: { head: [], border: [], compact: true },
  });
  table.push(...rows.map(([name, doc]) => [paint('strong', name), doc]));
  return destination.writeLine(table.toString().replace(/[─-╿]+/g, (frame) => paint('faint', frame)));
}

async function save(path: string, shell: Shell): Promise<void> {
  const { inspector, signal } = shell;
  const saved = inspector.volatileCatalog;
  await shell.withProgress(() => inspector.session.backup(pathOf(path), { signal }));
  shell.savedCatalog = saved;
  const temporary = (await inspector.relations()).filter(({ kind }) => kind === 'temporary view');
  tell(`Saved. Open the copy with: hearth ${path}`);
  if (temporary.length > 0) tell(`Temporary views are not saved: ${temporary.map(nameSql).join(', ')}.`, 'warning');
}

const quit: DotCommand = {
  doc: 'Leave',
  run() {
    throw new Exit(0);
  },
};

export const DOT_COMMANDS: Readonly<Record<string, DotCommand>> = {
  help: { doc: 'Show this', run: help },
  tables: {
    doc: 'List the tables and views',
    run: async (_, shell) => show(await tablesReport(shell.inspector), shell, 'There are no tables or views.'),
  },
  schema: {
    argument: '[TABLE]',
    takes: 'table',
    doc: "Show the columns of a table, 'file' or query, or of all",
    run: async (source, shell) => show(await schemaReport(shell.inspector, source), shell, 'There are no columns.'),
  },
  summarize: {
    argument: 'TABLE',
    takes: 'table',
    doc: "Profile the columns of a table, 'file' or query",
    async run(source, shell) {
      const { inspector, signal } = shell;
      const summary = await shell.withProgress((bar) =>
        summaryReport(inspector, source, { signal, onProgress: bar?.update }),
      );
      await show(summary, shell, 'There are no columns.');
      tell(plural(summary.rowCount, 'row'), 'faint');
    },
  },
  cache: {
    doc: 'Show what is cached, and the memory in use',
    async run(_, shell) {
      if (!(shell.inspector instanceof LocalInspector)) return shell.runScript(['SHOW CACHE']);
      const { cacheBytes, budgetBytes } = shell.inspector.session.memoryUsage();
      await show(cacheReport(shell.inspector), shell, 'Nothing is cached.');
      tell(`The cache holds ${bytesText(cacheBytes)} of ${bytesText(budgetBytes)} of memory.`, 'faint');
    },
  },
  ui: {
    doc: 'Serve the Storage page, and print its address',
    async run(_, shell) {
      shell.page ??= await shell.inspector.session.serveUi();
      tell(`Storage page: ${shell.page.url}`);
    },
  },
  mode: {
    argument: '[MODE]',
    takes: MODES,
    doc: `Print rows as ${MODES.join(', ')}`,
    run(mode, shell) {
      if (mode) shell.mode = MODES.find((known) => known === mode)!;
      else tell(`The mode is ${shell.mode}.`);
    },
  },
  maxrows: {
    argument: 'COUNT|all',
    doc: 'Set how many rows a terminal shows',
    run(count, shell) {
      if (!/^([1-9]\d*|all)$/.test(count)) throw new Error(`.maxrows takes a number above 0 or all, not '${count}'.`);
      shell.maxRows = count === 'all' ? Number.POSITIVE_INFINITY : Number(count);
    },
  },
  timer: {
    argument: 'on|off',
    takes: ['on', 'off'],
    doc: 'Show the time of each statement',
    run(state, shell) {
      shell.footer.hasTimer = state === 'on';
      shell.hasFooter ||= state === 'on';
    },
  },
  read: { argument: 'FILE', takes: 'path', doc: 'Run a script', run: (path, shell) => shell.runFile(pathOf(path)) },
  output: {
    argument: '[FILE]',
    takes: 'path',
    doc: 'Write results to a file, or to the screen again',
    run(path, shell) {
      const previous = shell.destination;
      shell.destination = path && path !== 'stdout' ? Destination.file(pathOf(path)) : new Destination();
      return previous.close();
    },
  },
  save: { argument: 'FOLDER', takes: 'path', doc: 'Copy the tables and views into a store folder', run: save },
  quit,
};

export async function runDotCommand(text: string, shell: Shell): Promise<void> {
  const [, typed, argument] = /^\s*\.([^\s;]+)\s*(.*?)[\s;]*$/s.exec(text)!;
  const name = typed.toLowerCase().replace(/^exit$/, 'quit');
  if (!Object.hasOwn(DOT_COMMANDS, name)) {
    const hint = didYouMean(name, Object.keys(DOT_COMMANDS));
    throw new Error(`There is no command .${typed}.${hint} .help lists them.`);
  }
  const { argument: expected, takes, run } = DOT_COMMANDS[name];
  if (argument ? !expected : expected && !expected.startsWith('[')) throw new Error(`Usage: ${usageOf(name)}`);
  if (argument && Array.isArray(takes) && !takes.includes(argument))
    throw new Error(`.${name} takes one of ${takes.join(', ')}, not '${argument}'.`);
  await run(argument, shell);
}
