// Suggestions for misspelt names.

const MAX_COMPARED_LENGTH = 100;

function editDistance(a: string, b: string): number {
  let previous = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const current = [i];
    for (let j = 1; j <= b.length; j++) {
      current[j] = Math.min(previous[j] + 1, current[j - 1] + 1, previous[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
    }
    previous = current;
  }
  return previous[b.length];
}

/** A sentence that names the closest candidates, with a leading space; empty if there are none. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const comparable = (text: string) => text.slice(0, MAX_COMPARED_LENGTH).toLowerCase();
  const closest = [...new Set(candidates)]
    .map((candidate) => ({ candidate, distance: editDistance(comparable(name), comparable(candidate)) }))
    .sort((a, b) => a.distance - b.distance)
    .slice(0, 3);
  return closest.length === 0
    ? ''
    : ` Did you mean ${closest.map(({ candidate }) => `\`${candidate}\``).join(' or ')}?`;
}
