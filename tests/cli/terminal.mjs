// A real terminal for a test: a tmux server of its own, running `hearth`.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { temporaryFolder } from '../support/sessions.mjs';

export const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

/** `folder` is the working folder, and holds the history. */
export async function openTerminal({ columns = 100, rows = 50, folder = temporaryFolder(), env = {} } = {}) {
  const home = temporaryFolder();
  const tmux = (...args) =>
    execFileSync('tmux', ['-u', '-S', join(home, 'socket'), '-f', '/dev/null', ...args], {
      encoding: 'utf8',
      env: { ...process.env, LC_ALL: 'C.UTF-8', NO_COLOR: '' },
    });
  const variables = Object.entries({ HEARTH_HISTORY: join(folder, 'history'), ...env }).map((pair) => pair.join('='));
  const program = ['sh', '-c', '"$@"; echo "status $?"; cat', 'sh', 'env', ...variables, process.execPath, CLI];
  tmux('new-session', '-d', '-x', `${columns}`, '-y', `${rows}`, '-c', folder, ...program);
  onTestFinished(() => tmux('kill-server'));

  const terminal = {
    folder,
    /** With the scrollback. */
    text: (...flags) => tmux('capture-pane', '-p', '-S', '-', ...flags).trimEnd(),
    press: (...keys) => tmux('send-keys', ...keys),
    type: (text) => tmux('send-keys', '-H', ...Buffer.from(text).toString('hex').match(/../g)),
    paste(text) {
      writeFileSync(join(home, 'paste'), text);
      tmux('load-buffer', join(home, 'paste'), ';', 'paste-buffer', '-p');
    },
    shows: (pattern) => expect.poll(() => terminal.text(), { timeout: 30_000 }).toMatch(pattern),
    /** Enters the text, and gives what appears before the next prompt. */
    async run(text) {
      const promptCount = () => terminal.text().split(/^hearth>/m).length;
      const before = promptCount();
      terminal.type(`${text}\r`);
      await expect.poll(promptCount, { timeout: 60_000 }).toBeGreaterThan(before);
      return terminal
        .text()
        .split(/^hearth>/m)
        .at(-2);
    },
  };
  await terminal.shows(/hearth>$/);
  return terminal;
}
