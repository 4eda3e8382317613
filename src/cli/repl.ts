// The interactive shell.
import { createInterface } from 'node:readline';
import { SqlError } from '../core/errors.js';
import { version } from '../core/version.js';
import { completionsFor } from './completion.js';
import { History } from './editor/history.js';
import { LineEditor } from './editor/line-editor.js';
import { CONTINUATION, PROMPT } from './editor/screen.js';
import { Exit, report } from './failures.js';
import { highlight } from './highlight.js';
import { nameSql } from './reports.js';
import { isComplete } from './script.js';
import type { Shell } from './shell.js';
import { isCapable, paint, printable, tell } from './style.js';

/** `read` gives undefined when the user asks to leave. */
type Input = Readonly<{ read(): Promise<string | undefined>; close(): void; hasEnded: boolean }>;

const MAX_NAMED_TABLES = 5;

/** For a terminal that cannot move its cursor, and so does its own editing. */
function plainInput(): Input {
  const reader = createInterface({ input: process.stdin, terminal: false });
  const lines = reader[Symbol.asyncIterator]();
  return {
    hasEnded: false,
    async read(this: { hasEnded: boolean }) {
      for (let text = ''; ; ) {
        process.stderr.write(text ? CONTINUATION : PROMPT);
        const { done, value } = await lines.next();
        this.hasEnded = done === true;
        if (done) return undefined;
        text += `${value}\n`;
        if (isComplete(text)) return text;
      }
    },
    close: () => reader.close(),
  };
}

function greet({ inspector }: Shell): void {
  const store = printable(inspector.place);
  process.stderr.write(`${paint('strong', `Hearth ${version()}`)}${paint('faint', ` · ${store}`)}\n`);
  tell('End a statement with ; and Enter. Tab completes, and .help lists the commands.', 'faint');
}

/** A warning about the tables that leaving would lose, if there are any. */
async function lossWarning({ inspector, savedCatalog }: Shell): Promise<string | undefined> {
  const { volatileCatalog } = inspector;
  if (!volatileCatalog || volatileCatalog === savedCatalog) return undefined;
  const names = (await inspector.relations()).filter(({ kind }) => kind !== 'temporary view').map(nameSql);
  if (names.length === 0) return undefined;
  const list = [...names.slice(0, MAX_NAMED_TABLES), ...(names.length > MAX_NAMED_TABLES ? ['…'] : [])].join(', ');
  const loss = savedCatalog ? 'the changes since .save' : list;
  return `This store is temporary: leaving loses ${loss}.\nRun .save FOLDER first, or repeat to leave anyway.`;
}

/** Gives false if the text asks to leave. */
async function run(text: string, shell: Shell): Promise<boolean> {
  shell.resume();
  try {
    await shell.runScript(text.split('\n'));
  } catch (error) {
    if (error instanceof Exit && error.status === 0) return false;
    if (error instanceof Exit) throw error;
    if (error instanceof SqlError && error.condition === 'QUERY_CANCELLED') tell('Cancelled.', 'warning');
    else report(error as Error);
  }
  return true;
}

export async function runRepl(shell: Shell, hasGreeting: boolean): Promise<void> {
  const cancel = () => shell.cancel();
  const input: Input = isCapable(process.stderr)
    ? new LineEditor({
        history: new History(),
        highlight,
        isComplete,
        complete: (text, cursor) => completionsFor(text, cursor, shell.inspector),
        onInterrupt: cancel,
      })
    : plainInput();
  process.on('SIGINT', cancel);
  if (hasGreeting) greet(shell);
  try {
    for (let wasWarned = false; ; ) {
      const text = await input.read();
      const stays = text !== undefined && (await run(text, shell));
      const warning: string | undefined = stays || wasWarned || input.hasEnded ? undefined : await lossWarning(shell);
      if (!stays && !warning) return;
      if (warning) tell(warning, 'warning');
      wasWarned = warning !== undefined;
    }
  } finally {
    process.off('SIGINT', cancel);
    input.close();
  }
}
