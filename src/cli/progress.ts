// A progress bar on standard error, which appears only once a statement has taken a while.
import { durationText } from '../core/quantities.js';
import type { Progress } from '../runtime/scheduler/execution.js';
import { paint } from './style.js';

const DELAY_MS = 400;
const FRAME_MS = 100;
const MAX_BAR_WIDTH = 32;
/** The room beside the bar for the percentage, the time and the hint. */
const LABEL_WIDTH = 38;
const PULSE_WIDTH = 4;
const CLEAR_LINE = '\r\x1b[K';

export class ProgressBar {
  readonly #startedAt = performance.now();
  readonly #timer = setInterval(() => this.#draw(), FRAME_MS).unref();
  #share = 0;
  #isShown = false;

  update = ({ doneTasks, totalTasks }: Progress): void => {
    this.#share = doneTasks / totalTasks;
  };

  stop(): void {
    clearInterval(this.#timer);
    if (this.#isShown) process.stderr.write(CLEAR_LINE);
    this.#isShown = false;
  }

  #draw(): void {
    const elapsedMs = performance.now() - this.#startedAt;
    if (elapsedMs < DELAY_MS) return;
    const room = (process.stderr.columns || MAX_BAR_WIDTH + LABEL_WIDTH) - LABEL_WIDTH;
    const width = Math.min(MAX_BAR_WIDTH, Math.max(room, PULSE_WIDTH * 2));
    // Before the first task ends, and between stages, nothing says how much is left.
    const isKnown = this.#share > 0 && this.#share < 1;
    const start = isKnown ? 0 : Math.floor(elapsedMs / FRAME_MS) % (width - PULSE_WIDTH + 1);
    const length = isKnown ? Math.round(this.#share * width) : PULSE_WIDTH;
    const track = (count: number) => paint('faint', '─'.repeat(count));
    const bar = track(start) + paint('accent', '━'.repeat(length)) + track(width - start - length);
    const percent = isKnown ? `${Math.floor(this.#share * 100)}% ` : '';
    const hint = room >= width ? ' · Ctrl-C cancels' : '';
    process.stderr.write(`${CLEAR_LINE}${bar} ${percent}${paint('faint', durationText(elapsedMs) + hint)}`);
    this.#isShown = true;
  }
}
