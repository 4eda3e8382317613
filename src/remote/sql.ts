// SQL text and its parameters as a relation. Values travel beside the text, never in it.
import type { Value } from '../core/values.js';
import type { Literal } from '../logical/expression.js';
import { tokenize } from '../parser/tokens.js';
import { constantOf } from './expressions.js';
import type { Message } from './protocol.js';

type Parameters = ReadonlyMap<string | number, Literal>;
type Marker = Readonly<{ name: string | number; start: number; end: number; isListed: boolean }>;

/** Finds the parameter markers. One `isListed` if it stands as a whole item in the list of an IN. */
function markersIn(sql: string): Marker[] {
  const tokens = tokenize(sql);
  const word = (i: number) => tokens[i]?.image.toUpperCase();
  const markers: Marker[] = [];
  const isList: boolean[] = [];
  let position = 0;
  for (const [i, { image, startOffset: start }] of tokens.entries()) {
    if (image === '(') isList.push(word(i - 1) === 'IN' && !/^(SELECT|WITH|VALUES|FROM)$/.test(word(i + 1)));
    if (image === ')') isList.pop();
    const isNumbered = tokens[i].tokenType.name === '<$number>';
    if (image !== '?' && !image.startsWith(':') && !isNumbered) continue;
    const last = image === ':' ? i + 1 : i;
    const index = isNumbered ? Number(image.slice(1)) - 1 : image === '?' ? position++ : undefined;
    const name = index ?? tokens[last]?.image.replace(/^:/, '');
    const isListed = isList.at(-1) === true && '(,'.includes(word(i - 1)) && '),'.includes(word(last + 1));
    if (tokens[last])
      markers.push({ name, start, end: tokens[last].startOffset + tokens[last].image.length, isListed });
  }
  return markers;
}

const keyOf = (name: string | number) => (typeof name === 'number' ? `_${name + 1}` : name);

/**
 * `text` is what the server sees. Each `?` or `$1` gets a name, since Spark 4.1 shuffles more than four positional values.
 * It takes no array in `IN (:ids)`, so there each element gets a marker of its own.
 */
export function sqlRelation(
  sql: string,
  parameters: Parameters = new Map(),
): Readonly<{ text: string; root: Message }> {
  const named = new Map([...parameters].map(([name, value]) => [keyOf(name), constantOf(value)]));
  const mark = (key: string, value: Message) => named.set(key, value) && `:${key}`;
  let text = sql;
  for (const { name, start, end, isListed } of parameters.size > 0 ? markersIn(sql).reverse() : []) {
    const { value, type } = parameters.get(name) ?? {};
    const rest = text.slice(end);
    if (isListed && type?.kind === 'array') {
      const markers = (value as Value[]).map((element, i) =>
        mark(`${keyOf(name)}__${i}`, constantOf({ value: element, type: type.element })),
      );
      text = text.slice(0, start) + (markers.join(', ') || 'SELECT NULL WHERE false') + rest;
    } else if (type && typeof name === 'number')
      text = `${text.slice(0, start)}:${keyOf(name)}${/^\w/.test(rest) ? ' ' : ''}${rest}`;
  }
  return { text, root: { sql: { text, named: Object.fromEntries(named) } } };
}
