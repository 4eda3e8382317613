// Keys from a terminal in raw mode. Those typed during a query wait their turn, except Ctrl-C.
import { emitKeypressEvents, type Key as Keypress } from 'node:readline';

/** `name` is like `left`, `ctrl-a` or `alt-b`. Typed and pasted text has the name `text`. */
export type Key = Readonly<{ name: string; text: string }>;

const MARK_PASTES = '\x1b[?2004h';
const UNMARK_PASTES = '\x1b[?2004l';

function keyOf({ name, ctrl, meta, shift, sequence = '' }: Keypress): Key {
  if (!/\p{Cc}/u.test(sequence)) return { name: 'text', text: sequence };
  const modifier = ctrl ? 'ctrl-' : name === 'escape' ? '' : meta ? 'alt-' : shift && name === 'tab' ? 'shift-' : '';
  return { name: `${modifier}${name}`, text: '' };
}

export class Keyboard {
  /** Set once the terminal has closed. */
  hasEnded = false;
  /** While set, Ctrl-C calls it at once and drops what was typed ahead. */
  onInterrupt: (() => void) | undefined;
  #queue: Key[] = [];
  #wake: (() => void) | undefined;
  #pasted: string | undefined;
  #lastSequence: string | undefined;

  constructor() {
    emitKeypressEvents(process.stdin);
    process.stdin.on('keypress', this.#onKeypress).on('end', this.#onEnd).on('error', this.#onEnd);
    process.stderr.on('resize', this.#onResize);
    process.on('exit', this.#release);
    this.#grab();
  }

  get hasKeys(): boolean {
    return this.#queue.length > 0;
  }

  /** Gives the next key, or undefined once the terminal has closed. */
  async next(): Promise<Key | undefined> {
    while (!this.hasKeys && !this.hasEnded)
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    return this.#queue.shift();
  }

  /** Stops the process, as Ctrl-Z does, and returns when it is continued. */
  suspend(): void {
    if (process.platform === 'win32') return;
    this.#release();
    process.kill(process.pid, 'SIGTSTP');
    this.#grab();
  }

  close(): void {
    this.#release();
    process.off('exit', this.#release);
    process.stderr.off('resize', this.#onResize);
    process.stdin.off('keypress', this.#onKeypress).pause();
  }

  #grab(): void {
    process.stdin.setRawMode(true).resume();
    process.stderr.write(MARK_PASTES);
  }

  readonly #release = () => {
    if (this.hasEnded) return;
    process.stderr.write(UNMARK_PASTES);
    process.stdin.setRawMode(false);
  };

  readonly #onEnd = () => {
    this.hasEnded = true;
    this.#wake?.();
  };

  readonly #onResize = () => this.#push({ name: 'resize', text: '' });

  readonly #onKeypress = (_: unknown, keypress: Keypress) => {
    const { name, sequence } = keypress;
    const isHalfOfBreak = sequence === '\n' && this.#lastSequence === '\r';
    this.#lastSequence = sequence;
    if (isHalfOfBreak) return;
    if (name === 'paste-start') this.#pasted = '';
    else if (this.#pasted === undefined) this.#push(keyOf(keypress));
    else if (name !== 'paste-end') this.#pasted += sequence === '\r' ? '\n' : sequence;
    else {
      this.#push({ name: 'text', text: this.#pasted });
      this.#pasted = undefined;
    }
  };

  #push(key: Key): void {
    if (key.name === 'ctrl-c' && this.onInterrupt) {
      this.#queue = [];
      this.onInterrupt();
    } else {
      this.#queue.push(key);
      this.#wake?.();
    }
  }
}
