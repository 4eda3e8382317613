// What was typed, in this run and in earlier ones. The file has a JSON string a line, and only its owner can read it.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { withoutSecrets } from '../../core/secrets.js';
import { tell } from '../style.js';

const MAX_ENTRIES = 2000;
const MAX_STORED_LENGTH = 100_000;
const PRIVATE = { mode: 0o600 };

/** A line that a crash cut short is skipped. */
function entriesIn(line: string): string[] {
  try {
    return [JSON.parse(line)].filter((entry) => typeof entry === 'string');
  } catch {
    return [];
  }
}

const lineOf = (entry: string) => `${JSON.stringify(entry)}\n`;

export class History {
  /** Oldest first. Those of this run keep their secrets, so that they can run again. */
  entries: string[] = [];
  #path = process.env.HEARTH_HISTORY ?? join(homedir(), '.hearth_history');

  constructor() {
    this.#useFile((path) => {
      const all = existsSync(path) ? readFileSync(path, 'utf8').split('\n').flatMap(entriesIn) : [];
      this.entries = all.slice(-MAX_ENTRIES);
      if (all.length > 2 * MAX_ENTRIES) writeFileSync(path, this.entries.map(lineOf).join(''), PRIVATE);
    });
  }

  add(text: string): void {
    const entry = text.trim();
    if (entry === '' || entry === this.entries.at(-1)) return;
    this.entries.push(entry);
    if (entry.length <= MAX_STORED_LENGTH)
      this.#useFile((path) => appendFileSync(path, lineOf(withoutSecrets(entry)), PRIVATE));
  }

  /** The newest entry at or before `from` that holds `needle`, in any case; or -1. */
  find(needle: string, from: number): number {
    return this.entries.findLastIndex((entry, i) => i <= from && entry.toLowerCase().includes(needle.toLowerCase()));
  }

  #useFile(work: (path: string) => void): void {
    try {
      if (this.#path !== '') work(this.#path);
    } catch (error) {
      this.#path = '';
      tell(`The history will not be kept: ${(error as Error).message}`, 'warning');
    }
  }
}
