// Text for a terminal: colours, widths, and keeping control characters out.
import type { WriteStream } from 'node:tty';
import { styleText } from 'node:util';
import { lazyRequire } from '../core/lazy-require.js';

export type MaybeTerminal = Partial<Pick<WriteStream, 'isTTY' | 'columns' | 'rows'>>;

/** Only the terminal's own palette is used, so its theme decides, be it light or dark. */
const STYLES = {
  faint: 'dim',
  strong: 'bold',
  accent: 'magenta',
  good: 'green',
  warning: 'yellow',
  error: 'red',
  keyword: 'blue',
  text: 'green',
  number: 'magenta',
  function: 'cyan',
  match: 'inverse',
} as const;

export type Style = keyof typeof STYLES;
export type Paint = (style: Style | undefined, text: string) => string;

export const isCapable = (stream: MaybeTerminal) => stream.isTTY === true && process.env.TERM !== 'dumb';

export const paintFor = (stream: MaybeTerminal): Paint =>
  isCapable(stream) && !process.env.NO_COLOR
    ? (style, text) => (style && text ? styleText(STYLES[style], text, { validateStream: false }) : text)
    : (_, text) => text;

/** Colours text for standard error, where everything but results goes. */
export const paint = paintFor(process.stderr);

const NAMED_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

function escaped(character: string): string {
  const code = character.charCodeAt(0).toString(16);
  return NAMED_ESCAPES[character] ?? (code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, '0')}`);
}

/** Spells out control characters, and those that break a line or reverse the text after them. */
export const printable = (text: string) => text.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, escaped);

/** Like `printable`, but it keeps line breaks and tabs. */
export const printableLines = (text: string) => text.replace(/[^\n\t]+/g, printable);

export function tell(text: string, style?: Style): void {
  process.stderr.write(`${paint(style, printableLines(text))}\n`);
}

const stringWidth = lazyRequire<typeof import('string-width')>('string-width');
const isAscii = (text: string) => /^[ -~]*$/.test(text);
let segmenter: Intl.Segmenter | undefined;

/** The width of printable text, in terminal cells. */
export const widthOf = (text: string) => (isAscii(text) ? text.length : stringWidth().default(text));

export const graphemesOf = (text: string): string[] =>
  isAscii(text) ? [...text] : Array.from((segmenter ??= new Intl.Segmenter()).segment(text), ({ segment }) => segment);

/** No real grapheme has more code units than this for each cell that it takes. */
const MAX_UNITS_PER_CELL = 16;

/** The longest start of `text` that fits. */
function prefixOf(text: string, width: number): string {
  let length = 0;
  let used = 0;
  for (const grapheme of graphemesOf(text.slice(0, (width + 1) * MAX_UNITS_PER_CELL))) {
    used += widthOf(grapheme);
    if (used > width) break;
    length += grapheme.length;
  }
  return text.slice(0, length);
}

export const clipped = (text: string, width: number) =>
  widthOf(text) <= width ? text : `${prefixOf(text, width - 1)}…`;

/** Breaks after a space where it can. What does not fit into `maxLines` is clipped. */
export function wrapped(text: string, width: number, maxLines: number): string[] {
  const lines: string[] = [];
  let rest = text;
  while (lines.length < maxLines - 1) {
    const fitting = prefixOf(rest, width);
    if (fitting === rest || fitting === '') break;
    const afterSpace = fitting.lastIndexOf(' ') + 1;
    const length = afterSpace > fitting.length / 2 ? afterSpace : fitting.length;
    lines.push(rest.slice(0, length));
    rest = rest.slice(length);
  }
  return [...lines, clipped(rest, width)];
}

export function padded(text: string, width: number, isRightAligned = false): string {
  const spaces = ' '.repeat(Math.max(0, width - widthOf(text)));
  return isRightAligned ? spaces + text : text + spaces;
}
