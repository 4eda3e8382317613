// SQL text and its parameters as a relation. Values travel beside the text, never in it.
import type { Value } from '../core/values.js';
import type { Literal } from '../logical/expression.js';
import { tokenize } from '../parser/tokens.js';
import { constantOf } from './expressions.js';
import type { Message } from './protocol.js';

type Parameters = ReadonlyMap<string | number, Literal>;
type Marker = Readonly<{ name: string | number; start: number; end: number }>;

/** The markers that stand as whole items in the list of an IN. */
function listedMarkers(sql: string): Marker[] {
  const tokens = tokenize(sql);
  const word = (i: number) => tokens[i]?.image.toUpperCase();
  const markers: Marker[] = [];
  const isList: boolean[] = [];
  let position = 0;
  for (const [i, { image, startOffset: start }] of tokens.entries()) {
    if (image === '(') isList.push(word(i - 1) === 'IN' && !/^(SELECT|WITH|VALUES|FROM)$/.test(word(i + 1)));
    if (image === ')') isList.pop();
    if (image !== '?' && !image.startsWith(':')) continue;
    const last = image === ':' ? i + 1 : i;
    const name = image === '?' ? position++ : tokens[last]?.image.replace(/^:/, '');
    if (isList.at(-1) && '(,'.includes(word(i - 1)) && '),'.includes(word(last + 1)))
      markers.push({ name, start, end: tokens[last].startOffset + tokens[last].image.length });
  }
  return markers;
}

/** Spark takes no array in `IN (:ids)`, so each element gets a marker of its own. `text` is what the server sees. */
export function sqlRelation(
  sql: string,
  parameters: Parameters = new Map(),
): Readonly<{ text: string; root: Message }> {
  const values = new Map([...parameters].map(([name, value]) => [name, [constantOf(value)]]));
  const hasArrays = [...parameters.values()].some(({ type }) => type.kind === 'array');
  let text = sql;
  for (const { name, start, end } of hasArrays ? listedMarkers(sql).reverse() : []) {
    const { value, type } = parameters.get(name) ?? {};
    if (type?.kind !== 'array') continue;
    const elements = (value as Value[]).map((element) => constantOf({ value: element, type: type.element }));
    const markers = elements.map((_, i) => (typeof name === 'number' ? '?' : `:${name}__${i}`));
    if (typeof name === 'number') values.set(name, elements);
    else for (const [i, element] of elements.entries()) values.set(`${name}__${i}`, [element]);
    text = text.slice(0, start) + (markers.join(', ') || 'SELECT NULL WHERE false') + text.slice(end);
  }
  const args = values.has(0)
    ? { positional: [...values.values()].flat() }
    : { named: Object.fromEntries([...values].map(([name, [value]]) => [name, value])) };
  return { text, root: { sql: { text, ...args } } };
}
