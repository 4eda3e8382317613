// Bundles src/ into dist/. Loading these libraries module by module would take longer than all the rest of start-up.
import { createHash } from 'node:crypto';
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { assembly } from './assembly.mjs';
import { withStableSpreads } from './stable-spreads.mjs';

const BUNDLED = ['chevrotain', 'hyparquet'];
const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const sources = readdirSync('src', { recursive: true })
  .filter((file) => file.endsWith('.ts'))
  .sort();
const digest = sources.reduce((hash, file) => hash.update(readFileSync(join('src', file))), createHash('sha256'));

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: {
    'lazy-require': 'src/core/lazy-require.ts',
    index: 'src/index.ts',
    kysely: 'src/api/kysely/dialect.ts',
    cli: 'src/cli/main.ts',
    'hearth-worker': 'src/runtime/scheduler/worker.ts',
  },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  // Every thread parses this as it starts. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 200,
  platform: 'node',
  target: 'node20',
  external: Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }).filter(
    (name) => !BUNDLED.includes(name),
  ),
  loader: { '.proto': 'file' },
  plugins: [assembly],
  define: { PACKAGE_VERSION: JSON.stringify(manifest.version), SOURCE_DIGEST: JSON.stringify(digest.digest('hex')) },
  logLevel: 'warning',
});

/** A failed import() would fail for the life of the process. See src/core/lazy-require.ts. */
function withLazyImports(code) {
  const rewritten = code.replace(/\bimport\((?=\s*")/g, 'importLazily(');
  return rewritten === code ? code : `${rewritten}import{importLazily}from"./lazy-require.js";\n`;
}

for (const file of readdirSync('dist').filter((name) => name.endsWith('.js'))) {
  const path = join('dist', file);
  writeFileSync(path, withLazyImports(withStableSpreads(readFileSync(path, 'utf8'))));
}
chmodSync('dist/cli.js', 0o755);
