// The text being typed, and the edits that keys make to it.
import { graphemesOf } from '../style.js';

export type Draft = Readonly<{ text: string; cursor: number }>;
export type Motion = (draft: Draft) => number;

/** How far from the cursor to look for the edge of a grapheme. None is this long. */
const LOOKAROUND = 64;

export const draftOf = (text: string): Draft => ({ text, cursor: text.length });

export const replaced = ({ text }: Draft, start: number, end: number, by = ''): Draft => ({
  text: text.slice(0, start) + by + text.slice(end),
  cursor: start + by.length,
});

export const inserted = (draft: Draft, text: string) => replaced(draft, draft.cursor, draft.cursor, text);

export const left: Motion = ({ text, cursor }) =>
  cursor - (graphemesOf(text.slice(Math.max(0, cursor - LOOKAROUND), cursor)).at(-1)?.length ?? 0);
export const right: Motion = ({ text, cursor }) =>
  cursor + (graphemesOf(text.slice(cursor, cursor + LOOKAROUND))[0]?.length ?? 0);
export const lineStart: Motion = ({ text, cursor }) => text.slice(0, cursor).lastIndexOf('\n') + 1;
export const lineEnd: Motion = ({ text, cursor }) => `${text}\n`.indexOf('\n', cursor);

const back =
  (pattern: RegExp): Motion =>
  ({ text, cursor }) =>
    cursor - pattern.exec([...text.slice(0, cursor)].reverse().join(''))![0].length;

export const wordLeft = back(/^[^\p{L}\p{M}\w]*[\p{L}\p{M}\w]*/u);
export const spaceLeft = back(/^\s*\S*/);
export const wordRight: Motion = ({ text, cursor }) =>
  cursor + /^[^\p{L}\p{M}\w]*[\p{L}\p{M}\w]*/u.exec(text.slice(cursor))![0].length;

/** The same column in the line above or below, or undefined if there is none. */
export function verticalMove(draft: Draft, direction: -1 | 1): Draft | undefined {
  const { text } = draft;
  const cursor = direction < 0 ? lineStart(draft) - 1 : lineEnd(draft) + 1;
  if (cursor < 0 || cursor > text.length) return undefined;
  const column = graphemesOf(text.slice(lineStart(draft), draft.cursor)).length;
  const start = lineStart({ text, cursor });
  const line = graphemesOf(text.slice(start, lineEnd({ text, cursor })));
  return { text, cursor: start + line.slice(0, column).join('').length };
}
