// Suggestions for misspelt names.

const MAX_COMPARED_LENGTH = 100;
const MAX_SUGGESTED = 3;
const MAX_LISTED = 10;
/** A name is close if about one letter in this many is wrong, or fewer. */
const LETTERS_PER_EDIT = 3;

/** Swapping two neighbours counts as one edit. */
function editDistance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const previous = rows[i - 1];
    const current = [i];
    for (let j = 1; j <= b.length; j++) {
      current[j] = Math.min(previous[j] + 1, current[j - 1] + 1, previous[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1])
        current[j] = Math.min(current[j], rows[i - 2][j - 2] + 1);
    }
    rows.push(current);
  }
  return rows[a.length][b.length];
}

const comparable = (text: string) => text.slice(0, MAX_COMPARED_LENGTH).toLowerCase();
const lastPart = (name: string) => name.slice(name.lastIndexOf('.') + 1);
const quoted = (name: string) => `\`${name}\``;

/** A sentence, with a leading space, that names the close candidates, or else lists what there is. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const wanted = comparable(name);
  const all = [...new Set(candidates)];
  const close = all
    .map((candidate) => ({ candidate, distance: editDistance(lastPart(wanted), lastPart(comparable(candidate))) }))
    .filter(({ distance }) => distance <= Math.ceil(lastPart(wanted).length / LETTERS_PER_EDIT))
    .sort((a, b) => a.distance - b.distance);
  const closest = close.filter(({ distance }) => distance === close[0].distance).slice(0, MAX_SUGGESTED);
  if (closest.length > 0) return ` Did you mean ${closest.map(({ candidate }) => quoted(candidate)).join(' or ')}?`;
  if (all.length === 0) return '';
  const more = all.length > MAX_LISTED ? ` and ${all.length - MAX_LISTED} more` : '';
  return ` Available: ${all.slice(0, MAX_LISTED).map(quoted).join(', ')}${more}.`;
}
