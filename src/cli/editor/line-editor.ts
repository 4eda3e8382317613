// Editing a statement of many lines as a whole, which node:readline cannot do.
import type { StyledText } from '../highlight.js';
import * as edit from './draft.js';
import { type Draft, draftOf, inserted, type Motion, replaced } from './draft.js';
import type { History } from './history.js';
import { type Key, Keyboard } from './keyboard.js';
import { menuRows, noteRow, Screen } from './screen.js';

/** A candidate takes the place of `typed`, which ends at the cursor. */
export type Completions = Readonly<{ typed: string; candidates: readonly string[] }>;

export type EditorServices = Readonly<{
  history: History;
  highlight(text: string): StyledText[];
  isComplete(text: string): boolean;
  complete(text: string, cursor: number): Promise<Completions>;
  /** Called for a Ctrl-C that comes while no line is being read. */
  onInterrupt(): void;
}>;

const MOVES: Readonly<Record<string, Motion>> = {
  left: edit.left,
  'ctrl-b': edit.left,
  right: edit.right,
  'ctrl-f': edit.right,
  home: edit.lineStart,
  'ctrl-a': edit.lineStart,
  end: edit.lineEnd,
  'ctrl-e': edit.lineEnd,
  'ctrl-left': edit.wordLeft,
  'alt-left': edit.wordLeft,
  'alt-b': edit.wordLeft,
  'ctrl-right': edit.wordRight,
  'alt-right': edit.wordRight,
  'alt-f': edit.wordRight,
};

const DELETIONS: Readonly<Record<string, Motion>> = { backspace: edit.left, delete: edit.right, 'ctrl-d': edit.right };

/** Ctrl-Y brings back what these delete. */
const CUTS: Readonly<Record<string, Motion>> = {
  'ctrl-u': edit.lineStart,
  'ctrl-k': edit.lineEnd,
  'ctrl-w': edit.spaceLeft,
  'alt-backspace': edit.wordLeft,
  'alt-d': edit.wordRight,
};

const VERTICAL: Readonly<Record<string, -1 | 1>> = { up: -1, 'ctrl-p': -1, down: 1, 'ctrl-n': 1 };
const INDENT = '  ';

function sharedPrefix([first, ...others]: readonly string[]): string {
  const characters = [...first];
  const isShared = (prefix: string) => others.every((other) => other.toLowerCase().startsWith(prefix.toLowerCase()));
  while (!isShared(characters.join(''))) characters.pop();
  return characters.join('');
}

export class LineEditor {
  readonly #keyboard = new Keyboard();
  readonly #screen = new Screen();
  #draft = draftOf('');
  #cutText = '';
  /** The history entry on show. One past the last is the text being typed. */
  #position = 0;
  /** What was typed over each entry during this read. */
  readonly #edits = new Map<number, string>();

  constructor(private readonly services: EditorServices) {}

  get hasEnded(): boolean {
    return this.#keyboard.hasEnded;
  }

  /** Gives the text that the user entered, or undefined for Ctrl-D. */
  async read(): Promise<string | undefined> {
    this.#keyboard.onInterrupt = undefined;
    this.#draft = draftOf('');
    this.#position = this.services.history.entries.length;
    this.#edits.clear();
    const text = await this.#edit();
    if (text) this.services.history.add(text);
    this.#keyboard.onInterrupt = this.services.onInterrupt;
    return text;
  }

  close(): void {
    this.#keyboard.close();
  }

  async #edit(): Promise<string | undefined> {
    for (;;) {
      let key = await this.#nextKey();
      // A menu or a search handles keys until it meets one that is not its own, which it hands back.
      if (key?.name === 'tab') key = await this.#complete();
      if (key?.name === 'ctrl-r') key = await this.#search();
      const { text } = this.#draft;
      if (!key || (key.name === 'ctrl-d' && text === '')) return this.#finish(undefined);
      if (key.name === 'ctrl-c') return this.#finish('', '^C');
      if (key.name !== 'return' && key.name !== 'enter') this.#apply(key);
      else if (this.services.isComplete(text)) return this.#finish(text);
      else this.#draft = inserted(this.#draft, '\n');
    }
  }

  /** Drawing waits until the keys that have arrived are used up. */
  #nextKey(below: readonly string[] = [], pieces?: readonly StyledText[]): Promise<Key | undefined> {
    const { text, cursor } = this.#draft;
    if (!this.#keyboard.hasKeys) this.#screen.draw(pieces ?? this.services.highlight(text), cursor, below);
    return this.#keyboard.next();
  }

  #finish(result: string | undefined, mark = ''): string | undefined {
    this.#screen.finish([...this.services.highlight(this.#draft.text.trimEnd()), { text: mark, style: 'faint' }]);
    return result;
  }

  #apply({ name, text }: Key): void {
    const draft = this.#draft;
    const removal = DELETIONS[name] ?? CUTS[name];
    if (removal) {
      const [start, end] = [draft.cursor, removal(draft)].sort((a, b) => a - b);
      if (name in CUTS) this.#cutText = draft.text.slice(start, end);
      this.#draft = replaced(draft, start, end);
    } else if (name in MOVES) this.#draft = { ...draft, cursor: MOVES[name](draft) };
    else if (name in VERTICAL) this.#draft = edit.verticalMove(draft, VERTICAL[name]) ?? this.#recall(VERTICAL[name]);
    else if (name === 'text') this.#draft = inserted(draft, text);
    else if (name === 'alt-return') this.#draft = inserted(draft, '\n');
    else if (name === 'ctrl-y') this.#draft = inserted(draft, this.#cutText);
    else if (name === 'ctrl-l') this.#screen.clear();
    else if (name === 'ctrl-z') {
      this.#finish(undefined);
      this.#keyboard.suspend();
    }
  }

  #recall(step: -1 | 1): Draft {
    const { entries } = this.services.history;
    const position = this.#position + step;
    if (position < 0 || position > entries.length) return this.#draft;
    this.#edits.set(this.#position, this.#draft.text);
    this.#position = position;
    return draftOf(this.#edits.get(position) ?? entries[position] ?? '');
  }

  /** The first Tab completes what all candidates share and lists them. Further ones step through the list. */
  async #complete(): Promise<Key | undefined> {
    const original = this.#draft;
    const { text, cursor } = original;
    // In text that is pasted without the terminal marking it, a tab is only a tab.
    const isPasted = this.#keyboard.hasKeys;
    if (text.slice(edit.lineStart(original), cursor).trim() === '')
      return { name: 'text', text: isPasted ? '\t' : INDENT };
    const { typed, candidates } = await this.services.complete(text, cursor);
    const put = (by: string) => {
      this.#draft = replaced(original, cursor - typed.length, cursor, by);
    };
    const shared = candidates.length > 0 ? sharedPrefix(candidates) : '';
    if (shared.length > typed.length && typed !== '') put(shared);
    else if (isPasted) return { name: 'text', text: '\t' };
    else if (shared.length >= typed.length) put(shared);
    if (candidates.length < 2) return { name: 'completed', text: '' };
    for (let chosen = -1; ; ) {
      const key = await this.#nextKey(menuRows(candidates, chosen));
      if (key?.name === 'tab') chosen = (chosen + 1) % candidates.length;
      else if (key?.name === 'shift-tab') chosen = (chosen > 0 ? chosen : candidates.length) - 1;
      else return key?.name === 'return' && chosen >= 0 ? { name: 'completed', text: '' } : key;
      put(candidates[chosen]);
    }
  }

  /** Shows the newest entry that holds what is typed. Ctrl-R finds an older one, and Ctrl-G gives up. */
  async #search(): Promise<Key | undefined> {
    const { history } = this.services;
    const original = this.#draft;
    const newest = history.entries.length - 1;
    let needle = '';
    let found = -1;
    let hasFailed = false;
    for (;;) {
      const { text, cursor } = this.#draft;
      const end = cursor + needle.length;
      const marked: StyledText[] = [
        { text: text.slice(0, cursor) },
        { text: text.slice(cursor, end), style: 'match' },
        { text: text.slice(end) },
      ];
      const note = noteRow(`search: ${needle}${hasFailed ? '  (no match)' : ''}`);
      const key = await this.#nextKey([note], found < 0 || hasFailed ? undefined : marked);
      if (key?.name === 'text') needle += key.text;
      else if (key?.name === 'backspace') needle = needle.slice(0, edit.left(draftOf(needle)));
      else if (key?.name !== 'ctrl-r') {
        if (key?.name === 'ctrl-g') this.#draft = original;
        else if (found >= 0) {
          this.#draft = draftOf(text);
          this.#position = found;
        }
        return key;
      }
      const next = history.find(needle, key.name === 'ctrl-r' && found >= 0 ? found - 1 : newest);
      hasFailed = next < 0;
      if (hasFailed) continue;
      found = next;
      const entry = history.entries[found];
      this.#draft = { text: entry, cursor: entry.toLowerCase().indexOf(needle.toLowerCase()) };
    }
  }
}
