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

/** A value may be another `sql` text, which is spliced in. Backslashes reach SQL as they are typed. */
export function sql({ raw }: TemplateStringsArray, ...holes: readonly (Parameter | SqlText)[]): SqlText {
  const typed = raw.map((part) => part.replaceAll('\\`', '`'));
  const [parts, values]: [string[], Parameter[]] = [[typed[0]], []];
  holes.forEach((hole, i) => {
    const inner = hole instanceof SqlText ? hole : new SqlText(['', ''], [hole]);
    parts.push(parts.pop() + inner.parts[0], ...inner.parts.slice(1));
    parts.push(parts.pop() + typed[i + 1]);
    values.push(...inner.values);
  });
  return new SqlText(parts, values);
}

export function textAndParameters(
  given: string | SqlText,
  params: ParameterValues | undefined,
): [string, ParameterValues | undefined] {
  if (typeof given === 'string') return [given, params];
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
