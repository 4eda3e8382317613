// The import order stands once, in scripts/layers.mjs.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LAYERS, withLayerRules } from '../scripts/layers.mjs';

const root = join(import.meta.dirname, '..');
const textOf = (path) => readFileSync(join(root, path), 'utf8');

test('every folder of src/ has a place in the order', () => {
  const folders = readdirSync(join(root, 'src'), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(folders.map(({ name }) => name).sort()).toEqual(LAYERS.toSorted());
});

test('the linter enforces the order', () => {
  const configuration = JSON.parse(textOf('biome.json'));
  expect(configuration).toEqual(withLayerRules(configuration));
});

test('docs/architecture.md lists the folders in that order', () => {
  const rows = textOf('docs/architecture.md').matchAll(/^\| `src\/(\w+)` /gm);
  expect([...rows].map(([, folder]) => folder)).toEqual(LAYERS);
});
