// A regular expression as a tree. Its flags have been applied, so no node depends on them.

import type { CharacterSet } from './character-set.js';
import type { CaseMode } from './letter-case.js';

type Node<K extends string, Fields = unknown> = Readonly<{ kind: K; inputs: readonly PatternNode[] } & Fields>;

/** A test of a place, such as `^`, in the syntax of JavaScript and, if it has one like it, of RE2. */
export type Anchor = Node<
  'Anchor',
  {
    native: string;
    linear?: string;
    /** RE2's test is not Java's on the texts that this matches. */
    differsOn?: RegExp;
  }
>;

export type Repeat = Node<'Repeat', { min: number; max: number; isLazy: boolean }>;

export type PatternNode =
  | Node<'Character', { set: CharacterSet }>
  | Node<'Sequence'>
  | Node<'Choice'>
  | Node<'Group', { number: number }>
  | Repeat
  | Node<'Atomic'>
  | Node<'Look', { isBehind: boolean; isNegated: boolean }>
  | Node<'Reference', { number: number; caseMode: CaseMode }>
  | Anchor
  /** `\G`. */
  | Node<'PreviousEnd'>;

export type ParsedPattern = Readonly<{ root: PatternNode; groupCount: number; names: ReadonlyMap<string, number> }>;

/** The fewest and the most characters that a node can match. */
export function lengthsOf(node: PatternNode): { min: number; max: number } {
  if (node.kind === 'Character') return { min: 1, max: 1 };
  if (node.kind === 'Reference') return { min: 0, max: Number.POSITIVE_INFINITY };
  const parts = node.kind === 'Look' ? [] : node.inputs.map(lengthsOf);
  if (node.kind === 'Choice')
    return parts.reduce((a, b) => ({ min: Math.min(a.min, b.min), max: Math.max(a.max, b.max) }));
  const total = parts.reduce((a, b) => ({ min: a.min + b.min, max: a.max + b.max }), { min: 0, max: 0 });
  if (node.kind !== 'Repeat') return total;
  return { min: total.min * node.min, max: total.max === 0 || node.max === 0 ? 0 : total.max * node.max };
}
