// The fields of a line as Hive's OpenCSVSerde reads and writes them. A record is always one line.
import type { Dialect } from './dialect.js';

/** A field whose quote is never closed is left out, and so reads as NULL. */
export function openCsvFields(line: string, { separators: [separator], quote, escapeMark }: Dialect): string[] {
  const fields: string[] = [];
  let text = '';
  let isQuoted = false;
  for (let at = 0; at < line.length; at++) {
    const character = line[at];
    const next = line[at + 1];
    const isInField = isQuoted || text !== '';
    if (character === escapeMark && character !== quote) {
      if (isInField && (next === quote || next === escapeMark)) text += line[++at];
    } else if (character === quote) {
      if (isInField && next === quote) text += line[++at];
      else {
        // A quote in the middle of a field is kept, unless only spaces come before it.
        const isEmbedded = at > 2 && line[at - 1] !== separator && next !== undefined && next !== separator;
        if (isEmbedded) text = text !== '' && text.trim() === '' ? '' : text + character;
        isQuoted = !isQuoted;
      }
    } else if (character === separator && !isQuoted) {
      fields.push(text);
      text = '';
    } else text += character;
  }
  return isQuoted ? fields : [...fields, text];
}

export function openCsvText(text: string, { quote, escapeMark }: Dialect): string {
  const marked = Array.from(text, (character) =>
    character === quote || character === escapeMark ? character + character : character,
  );
  return quote + marked.join('') + quote;
}
