// Ignoring case as Java does: only for ASCII under `(?i)`, and for all of Unicode under `(?iu)`.

import { type CharacterSet, type CodeRange, union, withProperty } from './character-set.js';

export type CaseMode = 'exact' | 'ascii' | 'unicode';

const DOTTED_CAPITAL_I = 0x130;

/** Java maps one character to one, so `ß` has no upper case. */
function mapped(point: number, text: string): number {
  const [first, second] = text;
  return second === undefined ? first.codePointAt(0)! : point;
}

const upperCase = (point: number) => mapped(point, String.fromCodePoint(point).toUpperCase());
const lowerCase = (point: number) =>
  point === DOTTED_CAPITAL_I ? 0x69 : mapped(point, String.fromCodePoint(point).toLowerCase());

/** Two characters match if this gives the same for both. */
export function folded(point: number, mode: CaseMode): number {
  if (mode === 'exact' || (mode === 'ascii' && point > 0x7f)) return point;
  return lowerCase(upperCase(point));
}

type Letter = Readonly<{ point: number; upper: number; lower: number }>;

const lettersByMode = new Map<CaseMode, readonly Letter[]>([['exact', []]]);

/** The characters that have another case. */
function lettersOf(mode: CaseMode): readonly Letter[] {
  let letters = lettersByMode.get(mode);
  if (!letters) {
    const set: CharacterSet = mode === 'ascii' ? [[0x41, 0x7a]] : withProperty('Changes_When_Casemapped');
    const points = set.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, i) => first + i));
    letters = points.map((point) => ({ point, upper: upperCase(point), lower: folded(point, mode) }));
    lettersByMode.set(mode, letters);
  }
  return letters;
}

const withLetters = (range: CodeRange, letters: readonly Letter[]) =>
  union(
    [range],
    letters.map(({ point }): CodeRange => [point, point]),
  );

export function characterInAnyCase(point: number, mode: CaseMode): CharacterSet {
  const wanted = folded(point, mode);
  return withLetters(
    [point, point],
    lettersOf(mode).filter(({ lower }) => lower === wanted),
  );
}

export function rangeInAnyCase(range: CodeRange, mode: CaseMode): CharacterSet {
  const isInside = (point: number) => point >= range[0] && point <= range[1];
  return withLetters(
    range,
    lettersOf(mode).filter(({ upper, lower }) => isInside(upper) || isInside(lower)),
  );
}
