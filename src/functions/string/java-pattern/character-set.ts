// Sets of code points. Every class of a pattern is worked out as one, so that all the engines agree on its members.

export type CodeRange = readonly [first: number, last: number];
/** In rising order, with a gap between any two. */
export type CharacterSet = readonly CodeRange[];

export const MAX_CODE_POINT = 0x10ffff;
export const EVERY_CHARACTER: CharacterSet = [[0, MAX_CODE_POINT]];

export function union(...sets: readonly (readonly CodeRange[])[]): CharacterSet {
  const merged: [number, number][] = [];
  for (const [first, last] of sets.flat().sort((a, b) => a[0] - b[0])) {
    const previous = merged.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else merged.push([first, last]);
  }
  return merged;
}

export function complement(set: CharacterSet): CharacterSet {
  const gaps: CodeRange[] = [];
  let next = 0;
  for (const [first, last] of set) {
    if (first > next) gaps.push([next, first - 1]);
    next = last + 1;
  }
  return next > MAX_CODE_POINT ? gaps : [...gaps, [next, MAX_CODE_POINT]];
}

export const intersection = (a: CharacterSet, b: CharacterSet) => complement(union(complement(a), complement(b)));

export function includes(set: CharacterSet, point: number): boolean {
  let low = 0;
  let high = set.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (set[middle][1] < point) low = middle + 1;
    else high = middle;
  }
  return low < set.length && set[low][0] <= point;
}

/** Takes characters and ranges, such as `a-z_`. */
export function listed(members: string): CharacterSet {
  const parts = [...members.matchAll(/(.)(?:-(.))?/gsu)];
  return union(parts.map(([, first, last = first]): CodeRange => [first.codePointAt(0)!, last.codePointAt(0)!]));
}

/** Surrogates have spans of their own, in which none can pair with its neighbour. */
const SPAN_STARTS = [0, 0xd800, 0xdc00, 0xe000];
let spans: readonly string[] | undefined;

/** Texts that hold each code point once, in order. */
function allCharacters(): string[] {
  const units = new Uint16Array(0x10000 + (MAX_CODE_POINT + 1 - 0x10000) * 2);
  for (let unit = 0; unit < 0x10000; unit++) units[unit] = unit;
  for (let offset = 0, at = 0x10000; at < units.length; offset++) {
    units[at++] = 0xd800 + (offset >> 10);
    units[at++] = 0xdc00 + (offset & 0x3ff);
  }
  const text = Buffer.from(units.buffer).toString('utf16le');
  return SPAN_STARTS.map((start, i) => text.slice(start, SPAN_STARTS[i + 1]));
}

const knownProperties = new Map<string, CharacterSet>();

/** The characters with any of these properties, such as `Lu`. It throws a SyntaxError if JavaScript lacks one. */
export function withProperty(...names: string[]): CharacterSet {
  const members = names.map((name) => `\\p{${name}}`).join('');
  let set = knownProperties.get(members);
  if (!set) {
    const runs = new RegExp(`[${members}]+`, 'gu');
    spans ??= allCharacters();
    const ranges = spans
      .flatMap((span) => span.match(runs) ?? [])
      .map((run): CodeRange => {
        const last = [...run.slice(-2)].at(-1)!;
        return [run.codePointAt(0)!, last.codePointAt(0)!];
      });
    set = union(ranges);
    knownProperties.set(members, set);
  }
  return set;
}
