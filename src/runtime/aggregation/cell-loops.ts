// The generated loops that update cells. A cell is one number that each group has, and a group's cells lie side by side.

import { forEachIndex } from '../../columnar/loops.js';
import type { SliceLoop } from '../../columnar/slices.js';
import type { Vector } from '../../columnar/vector.js';
import { baseOf, layoutOf } from '../../columnar/vector.js';
import type { Code } from '../../core/code.js';
import { compile, integer, js } from '../../core/code.js';
import type { prefetch } from './prefetch.js';

/** 'rows' counts all rows, and 'nulls' those in which the argument is NULL. The others skip those. */
export type Operation = 'rows' | 'nulls' | 'sum' | 'min' | 'max';

export interface Cell {
  readonly operation: Operation;
  readonly isFloating: boolean;
  /** Its place among the cells of a group. */
  readonly offset: number;
  /** Takes over an integer sum that is about to leave the safe range, and the value that would take it there. */
  carry(group: number, sum: number, value: number): void;
}

/** `arrays` has three entries for each cell: the indexes, the values and the NULLs of its argument. */
export type CellLoop = SliceLoop<
  [
    cells: readonly Cell[],
    arrays: readonly unknown[],
    groups: Int32Array,
    numbers: Float64Array,
    stride: number,
    readAhead: typeof prefetch,
  ]
>;

/** A sum starts at -0 and only gets values that are not -0, so it shows whether it has had any. */
export function initialValueOf({ operation, isFloating }: Cell): number {
  if (operation === 'sum') return -0;
  // NaN is the greatest double.
  if (operation === 'min') return isFloating ? Number.NaN : Number.POSITIVE_INFINITY;
  return operation === 'max' ? Number.NEGATIVE_INFINITY : 0;
}

function updateCode({ operation, isFloating }: Cell, j: Code, cell: Code): Code {
  if (operation === 'min')
    return js`if (value < ${cell} ${isFloating ? js`|| ${cell} !== ${cell}` : js``}) ${cell} = value;`;
  if (operation === 'max')
    return js`if (value > ${cell} ${isFloating ? js`|| value !== value` : js``}) ${cell} = value;`;
  if (isFloating) return js`${cell} += value + 0;`;
  return js`let sum = ${cell} + (value + 0);
    if (Math.abs(sum) > ${integer(Number.MAX_SAFE_INTEGER)}) { cells[${j}].carry(group, ${cell}, value); sum = 0; }
    ${cell} = sum;`;
}

function rowCode(cell: Cell, arg: Vector | undefined, j: Code, target: Code): Code {
  if (!arg) return js`${target}++;`;
  const at = arg.form === 'indexed' ? js`indexes${j}[row]` : js`row`;
  if (cell.operation === 'nulls') return js`${target} += nulls${j}[${at}];`;
  const update = js`const value = values${j}[at]; ${updateCode(cell, j, target)}`;
  return js`{ const at = ${at}; ${baseOf(arg).nulls ? js`if (nulls${j}[at] === 0) { ${update} }` : update} }`;
}

/**
 * The loop gets `numbers` from its first cell on, so one for a single cell serves every query.
 * With one group, the cells stay in variables while it runs.
 */
export function cellLoopOf(
  cells: readonly Cell[],
  args: readonly (Vector | undefined)[],
  isOneGroup: boolean,
): CellLoop {
  const each = (write: (j: Code, offset: Code, i: number) => Code) =>
    cells.map((cell, i) => write(integer(i), integer(cell.offset - cells[0].offset), i));
  const prologue = each(
    (j) =>
      js`const indexes${j} = arrays[${j} * 3], values${j} = arrays[${j} * 3 + 1], nulls${j} = arrays[${j} * 3 + 2];`,
  );
  // Only the loop for a single cell is shared by all queries, and so worth writing out four times.
  const forEachRow = (body: Code) =>
    cells.length === 1
      ? forEachIndex(js`const row = i; ${body}`)
      : js`for (let row = start; row < end; row++) { ${body} }`;
  const loop = isOneGroup
    ? js`const group = 0;
      ${each((j, offset) => js`let held${j} = numbers[${offset}];`)}
      ${forEachRow(js`${each((j, _, i) => rowCode(cells[i], args[i], j, js`held${j}`))}`)}
      ${each((j, offset) => js`numbers[${offset}] = held${j};`)}`
    : js`readAhead(start, end, groups, numbers, stride);
      ${forEachRow(js`const group = groups[row], first = Math.imul(group, stride);
        ${each((j, offset, i) => rowCode(cells[i], args[i], j, js`numbers[(first + ${offset}) | 0]`))}`)}`;
  const source = js`function aggregate(start, end, _, cells, arrays, groups, numbers, stride, readAhead) { ${prologue} ${loop} return 0; }`;
  return compile(source, `${args.map((arg) => arg && layoutOf(arg))}`);
}
