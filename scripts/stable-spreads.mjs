// In Node 20, an object literal that starts with a spread, such as `{ ...plan, inputs }`, gets a hidden class that no other
// object has if it adds a field, and otherwise one for each place in the code. Every later read of such an object is slow,
// and compiled code that meets it is thrown away. A spread of nothing in front avoids that, and changes no result.
import { parse } from 'acorn';
import { simple as walk } from 'acorn-walk';

export function withStableSpreads(code) {
  const starts = [];
  walk(parse(code, { ecmaVersion: 'latest', sourceType: 'module' }), {
    ObjectExpression({ properties: [first] }) {
      if (first?.type === 'SpreadElement') starts.push(first.start);
    },
  });
  const cuts = [0, ...starts.sort((a, b) => a - b)];
  return cuts.map((cut, i) => code.slice(cut, cuts[i + 1])).join('...null,');
}
