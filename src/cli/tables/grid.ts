// The lines of a table or of one-row blocks. cli-table3 cannot draw these: it needs every row before its first line,
// and takes recent emoji for one cell wide.
import type { TimeZone } from '../../core/time-zone.js';
import { type Field, isNumeric, typeName } from '../../core/types.js';
import { formatValue } from '../../core/value-text.js';
import type { Value } from '../../core/values.js';
import { clipped, type Paint, padded, printable, type Style, widthOf, wrapped } from '../style.js';

/** Printable text, or NULL. */
export type Cell = string | null;
export type Cells = readonly Cell[];
/** `type` is absent in the shell's own reports, whose columns have no SQL types. */
export type Column = Readonly<{ name: string; type?: string; isRightAligned?: boolean }>;

/** The cell that stands for left-out columns. */
export const ELLIPSIS = '…';

export const columnsOf = (schema: readonly Field[]): Column[] =>
  schema.map(({ name, type }) => ({
    name: printable(name),
    type: printable(typeName(type)),
    isRightAligned: isNumeric(type),
  }));

/** The text 'NULL' gets quotes, since without colours nothing else would tell it from NULL. */
export const cellsOf = (row: readonly Value[], schema: readonly Field[], zone: TimeZone): Cell[] =>
  row.map((value, i) => {
    const text = value === null ? null : printable(formatValue(value, schema[i].type, zone));
    return text === 'NULL' ? "'NULL'" : text;
  });

export const naturalWidths = (columns: readonly Column[], rows: readonly Cells[]) =>
  columns.map(({ name, type = '' }, i) =>
    rows.reduce((width, row) => Math.max(width, widthOf(row[i] ?? 'NULL')), Math.max(widthOf(name), widthOf(type), 1)),
  );

export class Grid {
  readonly #bar: string;

  constructor(
    private readonly columns: readonly Column[],
    readonly widths: readonly number[],
    private readonly paint: Paint,
  ) {
    this.#bar = paint('faint', '│');
  }

  head(): string[] {
    const line = (texts: readonly string[], style: Style) =>
      this.#line(
        texts.map((text, i) => clipped(text, this.widths[i])),
        () => style,
      );
    const types = this.columns.map(({ type = '' }) => type);
    return [
      this.#rule('╭┬╮'),
      line(
        this.columns.map(({ name }) => name),
        'strong',
      ),
      ...(types.some(Boolean) ? [line(types, 'faint')] : []),
    ];
  }

  divider(): string {
    return this.#rule('├┼┤');
  }

  foot(): string {
    return this.#rule('╰┴╯');
  }

  /** The line that stands for rows that were left out. */
  gap(): string {
    return this.#line(
      this.columns.map(() => '·'),
      () => 'faint',
    );
  }

  /** Draws one row, whose cells must fit their columns. */
  row(cells: Cells): string {
    return this.#line(
      cells.map((cell) => cell ?? 'NULL'),
      (i) => (cells[i] === null ? 'faint' : undefined),
    );
  }

  wrappedRow(cells: Cells, maxLines: number): string[] {
    const parts = cells.map((cell, i) => (cell === null ? [null] : wrapped(cell, this.widths[i], maxLines)));
    const height = Math.max(...parts.map(({ length }) => length));
    return Array.from({ length: height }, (_, line) =>
      this.row(parts.map((lines) => (line < lines.length ? lines[line] : ''))),
    );
  }

  #line(texts: readonly string[], styleAt: (column: number) => Style | undefined): string {
    const cells = texts.map((text, i) =>
      this.paint(styleAt(i), padded(text, this.widths[i], this.columns[i].isRightAligned)),
    );
    return `${this.#bar} ${cells.join(` ${this.#bar} `)} ${this.#bar}`;
  }

  #rule([left, middle, right]: string): string {
    return this.paint('faint', left + this.widths.map((width) => '─'.repeat(width + 2)).join(middle) + right);
  }
}

const BLOCK_RULE_WIDTH = 32;
const MIN_VALUE_WIDTH = 10;

/** A line for each column, with its value in full. With `width`, long values wrap beside the names. */
export function blockLines(
  columns: readonly Column[],
  cells: Cells,
  rowNumber: number,
  paint: Paint,
  width?: number,
): string[] {
  const nameWidth = Math.max(...columns.map(({ name }) => widthOf(name)));
  const linesOf = (cell: string) =>
    width ? wrapped(cell, Math.max(MIN_VALUE_WIDTH, width - nameWidth - 3), Number.POSITIVE_INFINITY) : [cell];
  return [
    paint('faint', `── row ${rowNumber} `.padEnd(BLOCK_RULE_WIDTH, '─')),
    ...cells.flatMap((cell, i) =>
      (cell === null ? [paint('faint', 'NULL')] : linesOf(cell)).map(
        (text, line) =>
          `${paint('strong', padded(line === 0 ? columns[i].name : '', nameWidth))} ${paint('faint', '│')} ${text}`,
      ),
    ),
  ];
}
