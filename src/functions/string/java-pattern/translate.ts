// Spells a pattern for JavaScript's engine and for RE2, and says where they would not match as Java does.

import { nodesOf, someNode } from '../../../core/tree.js';
import type { CharacterSet } from './character-set.js';
import { lengthsOf, type PatternNode, type Repeat } from './syntax.js';

/** 'native' is JavaScript's, with the flag `u`. The flag `v` is of no use: on Node 20 it loses negations in repeated groups. */
export type Engine = 'native' | 'linear';

const MAX_LINEAR_COUNT = 1000;

function setSource(set: CharacterSet, engine: Engine): string {
  const code = (point: number) => `\\${engine === 'native' ? 'u' : 'x'}{${point.toString(16)}}`;
  if (set.length === 0) return '[^\\s\\S]';
  if (set.length === 1 && set[0][0] === set[0][1]) return code(set[0][0]);
  return `[${set.map(([first, last]) => (first === last ? code(first) : `${code(first)}-${code(last)}`)).join('')}]`;
}

function hasForm(node: PatternNode, engine: Engine): boolean {
  if (node.kind === 'Atomic' || node.kind === 'Reference' || node.kind === 'PreviousEnd') return false;
  if (engine === 'native') return true;
  if (node.kind === 'Repeat') return (Number.isFinite(node.max) ? node.max : node.min) <= MAX_LINEAR_COUNT;
  return node.kind === 'Anchor' ? node.linear !== undefined : node.kind !== 'Look';
}

function sourceOf(node: PatternNode, engine: Engine): string {
  const parts = node.inputs.map((input) => sourceOf(input, engine));
  switch (node.kind) {
    case 'Character':
      return setSource(node.set, engine);
    case 'Choice':
      return `(?:${parts.join('|')})`;
    case 'Group':
      return `(${parts[0]})`;
    case 'Repeat':
      return `(?:${parts[0]}){${node.min},${Number.isFinite(node.max) ? node.max : ''}}${node.isLazy ? '?' : ''}`;
    case 'Look':
      return `(?${node.isBehind ? '<' : ''}${node.isNegated ? '!' : '='}${parts[0]})`;
    case 'Anchor':
      return node[engine]!;
    default:
      return parts.join('');
  }
}

/** Java ends a repetition at a round that matches nothing, even if more rounds are due. */
const mayEndEarly = (node: PatternNode) =>
  node.kind === 'Repeat' && node.min > 1 && lengthsOf(node.inputs[0]).min === 0;

/** The pattern for an engine that finds a match in the same texts as Java. Undefined if it has no way to say it. */
export function translate(root: PatternNode, engine: Engine): string | undefined {
  return someNode(root, (node) => !hasForm(node, engine) || mayEndEarly(node)) ? undefined : sourceOf(root, engine);
}

const holdsGroup = (root: PatternNode) => someNode(root, ({ kind }) => kind === 'Group');

/**
 * Other engines refuse a round that matches nothing, where Java takes it. JavaScript also forgets at each round what
 * the groups inside had captured, which shows when the last round passes one by.
 */
function repeatsAsInJava({ inputs: [body], max }: Repeat): boolean {
  if (lengthsOf(body).min === 0) return false;
  const isOptional = (node: PatternNode) => node.kind === 'Choice' || (node.kind === 'Repeat' && node.min === 0);
  return max <= 1 || !someNode(body, (node) => isOptional(node) && holdsGroup(node));
}

/** Whether the translations also give the same extent and the same groups as Java. */
export const translatesExactly = (root: PatternNode): boolean =>
  nodesOf(root).every((node) =>
    node.kind === 'Repeat' ? repeatsAsInJava(node) : node.kind !== 'Look' || !holdsGroup(node),
  );

/** An alternative or a `?` only doubles the ways to match. */
const BRANCH_DEGREE = 0.25;

/** On text of length n, backtracking tries about n to this power ways at each place. Infinite if there is no bound. */
export function degreeOf(node: PatternNode): number {
  const inner = node.inputs.reduce((sum, input) => sum + degreeOf(input), 0);
  if (node.kind === 'Choice') return inner + (node.inputs.length - 1) * BRANCH_DEGREE;
  if (node.kind !== 'Repeat') return inner;
  if (node.max <= 1) return inner + BRANCH_DEGREE;
  return inner > 0 ? Number.POSITIVE_INFINITY : 1;
}
