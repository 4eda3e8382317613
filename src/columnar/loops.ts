// The shape of generated loops.

import type { Code } from '../core/code.js';
import { compile, js } from '../core/code.js';
import type { SliceLoop } from './slices.js';

/**
 * Runs `body` for each `i` from `start` up to `end`. V8 checks the stack and reloads each array's base in every round of a loop,
 * so the body is written four times, which takes a third off its time. That is only for short loops that all queries
 * share: in one query's own, compiling the copies costs as much as they save.
 */
export function forEachIndex(body: Code): Code {
  const copies = [js`0`, js`1`, js`2`, js`3`].map((step) => js`{ const i = (next + ${step}) | 0; ${body} }`);
  // The odd rounds come first and are never none. V8 discards compiled code that reaches a part which has not run yet.
  return js`let next = Math.min(end, start + ((end - start) & 3) + 4) | 0;
    for (let i = start | 0; i < next; i++) { ${body} }
    for (; next < end; next = (next + 4) | 0) { ${copies} }`;
}

/** A loop that runs `body` through `forEachIndex`. It has `carried` from the slice before, and gives that on. */
export function unrolledLoop<Args extends unknown[]>(
  name: Code,
  parameters: Code,
  body: Code,
  variant = '',
): SliceLoop<Args> {
  const source = js`function ${name}(start, end, before, ${parameters}) {
    let carried = before | 0;
    ${forEachIndex(body)}
    return carried;
  }`;
  return compile(source, variant);
}

/** 1 or 0. V8 compiles this without a branch, unlike `+flag` and `Number(flag)`. */
export const bit = (flag: boolean) => (flag as unknown as number) | 0;

const listOf = <T>(...items: T[]) => items;

/**
 * A copy for a loop to read. What `map` gives changes its hidden class once the caller is compiled, and V8 then drops the
 * loop. A spread would keep that class, but the array of a rest parameter always has the same.
 */
export const uniform = <T>(items: readonly T[]): T[] => listOf(...items);
