// Rewrites `{ ...plan, inputs }` as `{ ...null, ...plan, ...{ inputs } }`, which gives the same object.
// In Node 20, a literal that starts with a spread gets a hidden class that no other object has if it adds a field. Every
// later read of it is then slow, and compiled code that meets it is thrown away. Fields that follow a spread are also
// added one by one in V8's runtime, which takes twice as long as copying them from a literal of their own.
import { parse } from 'acorn';
import { simple as walk } from 'acorn-walk';

const isSpread = (property) => property.type === 'SpreadElement';

/** A spread would call an accessor, and leave out a prototype. */
const isPlainField = (property) =>
  property?.kind === 'init' && (property.key.name ?? property.key.value) !== '__proto__';

function insertionsFor({ properties }) {
  if (properties.length === 0 || !isSpread(properties[0])) return [];
  const insertions = [{ at: properties[0].start, text: '...null,' }];
  for (const [i, property] of properties.entries()) {
    if (!isPlainField(property)) continue;
    if (!isPlainField(properties[i - 1])) insertions.push({ at: property.start, text: '...{' });
    if (!isPlainField(properties[i + 1])) insertions.push({ at: property.end, text: '}' });
  }
  return insertions;
}

export function withStableSpreads(code) {
  const insertions = [{ at: 0, text: '' }];
  walk(parse(code, { ecmaVersion: 'latest', sourceType: 'module' }), {
    ObjectExpression: (literal) => insertions.push(...insertionsFor(literal)),
  });
  insertions.sort((a, b) => a.at - b.at);
  return insertions.map(({ at, text }, i) => text + code.slice(at, insertions[i + 1]?.at)).join('');
}
