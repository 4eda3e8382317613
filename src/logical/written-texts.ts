import type { Term } from './syntax.js';

/** The SQL that an expression of a DataFrame was parsed from. A cluster is sent this, and parses it itself. */
export const writtenTexts = new WeakMap<Term, string>();
