import { expect, test } from 'vitest';
import { withStableSpreads } from '../scripts/stable-spreads.mjs';

const given = { a: 1, b: 2, ...JSON.parse('{"__proto__": 3}') };
const evaluate = (code) => new Function('given', `let n = 0; return ${code}`)(given);

function described(object) {
  const fields = Object.entries(Object.getOwnPropertyDescriptors(object));
  return [Object.getPrototypeOf(object), fields.map(([key, { get }]) => [key, get !== undefined, object[key]])];
}

test.each([
  '({ ...given })',
  '({ ...given, b: n++, c: (n++, n), ...null, a: n++, })',
  '({ ...given, inner: { ...given, a: "{...given}" } })',
  '({ ...given, c: 1, get d() { return this.c; }, ["e" + n]: 2 })',
  '({ ...given, __proto__: null, c: 1 })',
])('%s gives the same object when it is rewritten', (code) => {
  expect(withStableSpreads(code)).toContain('...null,...given');
  expect(described(evaluate(withStableSpreads(code)))).toEqual(described(evaluate(code)));
});

test('patterns and texts stay as they are', () => {
  const code = 'const { ...copy } = given; f("{...given}", [...given], { a: 1, ...given });';
  expect(withStableSpreads(code)).toBe(code);
});
