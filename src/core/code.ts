// Generated source. Holes accept only `Code`, and only this module makes it, so text from a query cannot become source.
import { LruMap } from './lru.js';

class Code {
  // The private field makes the type nominal: no object literal passes for Code.
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  toString(): string {
    return this.#text;
  }
}

export type { Code };

type Hole = Code | readonly Code[];

/** A list in a hole is written one item per line. */
export function js(parts: TemplateStringsArray, ...holes: Hole[]): Code {
  let text = parts[0];
  holes.forEach((hole, i) => {
    text += (hole instanceof Code ? hole.toString() : hole.join('\n')) + parts[i + 1];
  });
  return new Code(text);
}

export const joined = (codes: readonly Code[], separator: Code) => new Code(codes.join(separator.toString()));

/** For positions and sizes that the engine chose. A value from a query goes through `Emitter.constant`. */
export const integer = (value: number) => new Code(String(Math.trunc(value)));

export const TRUE = js`true`;
export const FALSE = js`false`;

const MAX_KERNELS = 1000;
const kernels = new LruMap<string, unknown>(MAX_KERNELS);
let compiledCount = 0;

/**
 * Compiles a function expression. Equal source gives the same function, so queries of one shape share optimized code.
 * Each `variant` gets a copy of its own, which then only ever sees one set of array classes.
 */
export function compile<F>(source: Code, variant = ''): F {
  const key = `${variant}\n${source}`;
  // V8 would give two functions with the same source the same type feedback. One in parentheses it parses only once.
  return (kernels.get(key) ??
    kernels.set(key, new Function(`'use strict'; /* ${++compiledCount} */ return (${source})`)())) as F;
}
