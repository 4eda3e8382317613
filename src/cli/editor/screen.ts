// Draws the text being typed. It wraps lines itself, so it always knows which row the cursor is in.
import { stripVTControlCharacters } from 'node:util';
import type { StyledText } from '../highlight.js';
import { clipped, graphemesOf, padded, paint, printable, widthOf } from '../style.js';

export const PROMPT = 'hearth> ';
export const CONTINUATION = '      · ';
const WRAP_MARGIN = ' '.repeat(PROMPT.length);
const TAB = '  ';
const MAX_MENU_ROWS = 8;
const MENU_GAP = 2;

type Layout = Readonly<{ rows: string[]; cursorRow: number; cursorColumn: number }>;

/** The last column stays empty, since terminals differ in what follows writing there. */
const screenWidth = () => Math.max((process.stderr.columns || 80) - 1, PROMPT.length + 8);
const screenHeight = () => process.stderr.rows || 24;

function layOut(pieces: readonly StyledText[], cursor: number): Layout {
  const rows = [paint('accent', paint('strong', PROMPT))];
  const width = screenWidth();
  let offset = 0;
  let column = PROMPT.length;
  let cursorRow = 0;
  let cursorColumn = PROMPT.length;
  for (const { text, style } of pieces) {
    let run = '';
    const endRun = () => {
      rows[rows.length - 1] += paint(style, run);
      run = '';
    };
    // A word moves to the next row whole.
    if (/^\w+$/.test(text) && column + text.length > width && PROMPT.length + text.length <= width) {
      rows.push(WRAP_MARGIN);
      column = PROMPT.length;
    }
    if (offset === cursor) {
      cursorRow = rows.length - 1;
      cursorColumn = column;
    }
    for (const grapheme of graphemesOf(text)) {
      const shown = grapheme === '\n' ? '' : grapheme === '\t' ? TAB : printable(grapheme);
      if (grapheme === '\n' || column + widthOf(shown) > width) {
        endRun();
        rows.push(grapheme === '\n' ? paint('faint', CONTINUATION) : WRAP_MARGIN);
        column = PROMPT.length;
      }
      run += shown;
      column += widthOf(shown);
      offset += grapheme.length;
      if (offset <= cursor) {
        cursorRow = rows.length - 1;
        cursorColumn = column;
      }
    }
    endRun();
  }
  return { rows, cursorRow, cursorColumn };
}

/** Candidates in columns, a page at a time. */
export function menuRows(candidates: readonly string[], chosen: number): string[] {
  const room = screenWidth() - PROMPT.length;
  const labels = candidates.map((candidate) => clipped(printable(candidate), room - MENU_GAP));
  const cellWidth = labels.reduce((widest, label) => Math.max(widest, widthOf(label)), 0) + MENU_GAP;
  const perRow = Math.floor(room / cellWidth);
  const perPage = perRow * Math.max(1, Math.min(MAX_MENU_ROWS, screenHeight() - 3));
  const start = Math.floor(Math.max(0, chosen) / perPage) * perPage;
  const cells = labels
    .slice(start, start + perPage)
    .map((label, i) => paint(start + i === chosen ? 'match' : 'faint', label) + padded('', cellWidth - widthOf(label)));
  const rows = Array.from({ length: Math.ceil(cells.length / perRow) }, (_, row) =>
    cells.slice(row * perRow, (row + 1) * perRow).join(''),
  );
  const remaining = labels.length - start - cells.length;
  return [...rows, ...(remaining > 0 ? [paint('faint', `${remaining} more`)] : [])].map((row) => WRAP_MARGIN + row);
}

export const noteRow = (text: string) => paint('faint', clipped(printable(text), screenWidth()));

const up = (count: number) => (count > 0 ? `\x1b[${count}A` : '');

export class Screen {
  /** The widths of the drawn rows, up to the cursor. */
  #widths = [0];

  /** Text taller than the terminal scrolls with the cursor. `below` goes under it. */
  draw(pieces: readonly StyledText[], cursor: number, below: readonly string[]): void {
    const { rows, cursorRow, cursorColumn } = layOut(pieces, cursor);
    const height = Math.max(1, screenHeight() - below.length);
    const top = Math.max(0, Math.min(cursorRow - Math.floor(height / 2), rows.length - height));
    const shown = [...rows.slice(top, top + height), ...below];
    this.#replace(`${shown.join('\n')}${up(shown.length - 1 - cursorRow + top)}\x1b[${cursorColumn + 1}G`);
    const above = rows.slice(top, cursorRow).map((row) => widthOf(stripVTControlCharacters(row)));
    this.#widths = [...above, cursorColumn + 1];
  }

  /** Leaves all of the text on the screen, and moves below it. */
  finish(pieces: readonly StyledText[]): void {
    this.#replace(`${layOut(pieces, 0).rows.join('\n')}\n`);
    this.#widths = [0];
  }

  clear(): void {
    process.stderr.write('\x1b[H\x1b[2J');
    this.#widths = [0];
  }

  /** Erasing everything from the top left corner would make tmux add the screen to its scrollback, so it starts a cell later. */
  #replace(text: string): void {
    // A terminal that has become narrower has wrapped the rows again.
    const rowCount = this.#widths.reduce((sum, width) => sum + Math.max(1, Math.ceil(width / (screenWidth() + 1))), 0);
    process.stderr.write(`${up(rowCount - 1)}\r \x1b[J\r${text}`);
  }
}
