// The `sql` template tag. Its values become parameters, never text.
import { SqlError } from '../core/errors.js';
import type { Parameter, ParameterValues } from '../engine/parameters.js';
import { tokenize } from '../parser/tokens.js';

export class SqlText {
  constructor(
    readonly parts: readonly string[],
    readonly values: readonly Parameter[],
  ) {}
}

type Hole = Parameter | SqlText;

/** There is one more text than there are holes. */
function spliced(texts: readonly string[], holes: readonly Hole[]): SqlText {
  const parts = [texts[0]];
  const values: Parameter[] = [];
  for (const [i, hole] of holes.entries()) {
    const inner = hole instanceof SqlText ? hole : new SqlText(['', ''], [hole]);
    parts[parts.length - 1] += inner.parts[0];
    for (const part of inner.parts.slice(1)) parts.push(part);
    for (const value of inner.values) values.push(value);
    parts[parts.length - 1] += texts[i + 1];
  }
  return new SqlText(parts, values);
}

/** A value may be another `sql` text, which is spliced in. Backslashes reach SQL as they are typed. */
export function sql({ raw }: TemplateStringsArray, ...holes: readonly Hole[]): SqlText {
  const typed = raw.map((part) => part.replaceAll('\\`', '`'));
  return spliced(typed, holes);
}

/** Values or `sql` texts with commas between them, or with another separator, which is a `sql` text too. */
sql.join = (items: readonly Hole[], separator: SqlText = sql`, `): SqlText => {
  if (!Array.isArray(items) || !(separator instanceof SqlText))
    throw new SqlError(
      'INVALID_ARGUMENT',
      'sql.join takes an array, and a separator with the sql tag, such as sql` AND `.',
    );
  // Giving no text could leave a valid statement that lacks its conditions.
  if (items.length === 0)
    throw new SqlError(
      'INVALID_ARGUMENT',
      'sql.join needs at least one item. For IN, pass the array itself, which may be empty.',
    );
  const holes = Array.from(items).flatMap((item, i): Hole[] => (i === 0 ? [item] : [separator, item]));
  return spliced(new Array(holes.length + 1).fill(''), holes);
};

export function textAndParameters(
  given: string | SqlText,
  params: object | undefined,
): [string, ParameterValues | undefined] {
  if (typeof given === 'string') return [given, params as ParameterValues | undefined];
  if (!(given instanceof SqlText))
    throw new SqlError('INVALID_ARGUMENT', 'A statement is a string, or a template with the sql tag.');
  if (params) throw new SqlError('INVALID_ARGUMENT', 'A template with the sql tag brings its own parameters.');
  const text = given.parts.reduce((all, part, i) => `${all} :_${i} ${part}`);
  const markers = tokenize(text).filter(({ image }, i, tokens) => /^_\d+$/.test(image) && tokens[i - 1]?.image === ':');
  if (markers.length < given.values.length)
    throw new SqlError(
      'INVALID_ARGUMENT',
      'A value of the sql tag is inside quotes or a comment. Write it without quotes.',
    );
  return [text, Object.fromEntries(given.values.map((value, i) => [`_${i + 1}`, value]))];
}
