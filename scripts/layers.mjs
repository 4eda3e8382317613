// The import order of the folders in src/: each imports only from those before it.
// `node scripts/layers.mjs` writes it into biome.json. A test compares that file and docs/architecture.md with this list.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const LAYERS = [
  'core',
  'columnar',
  'functions',
  'logical',
  'parser',
  'storage',
  'remote',
  'sources',
  'tables',
  'catalog',
  'analyzer',
  'optimizer',
  'physical',
  'runtime',
  'cache',
  'engine',
  'commands',
  'ui',
  'api',
  'server',
  'cli',
];

const MESSAGE = 'A folder imports only from those before it in scripts/layers.mjs.';

function overrideFor(layer, position) {
  const later = LAYERS.slice(position + 1);
  const folders = later.length > 1 ? `{${later.join(',')}}` : later[0];
  // A `**` in place of the dots would also match src/optimizer/cache.
  const group = later.length > 0 ? ['..', '../..', '../../..'].map((up) => `${up}/${folders}/**`) : [];
  if (layer !== 'parser') group.push('chevrotain');
  const noRestrictedImports = { level: 'error', options: { patterns: [{ group, message: MESSAGE }] } };
  return { includes: [`src/${layer}/**`], linter: { rules: { style: { noRestrictedImports } } } };
}

/** The linter's configuration, with the overrides that enforce the order in place of any older ones. */
export function withLayerRules(configuration) {
  const others = configuration.overrides.filter(({ linter }) => !linter?.rules.style?.noRestrictedImports);
  return { ...configuration, overrides: [...LAYERS.map(overrideFor), ...others] };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const configuration = withLayerRules(JSON.parse(readFileSync('biome.json', 'utf8')));
  writeFileSync('biome.json', `${JSON.stringify(configuration, null, 2)}\n`);
}
