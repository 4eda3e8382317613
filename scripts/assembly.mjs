// An esbuild plugin. Importing `./NAME.wasm` gives the bytes that AssemblyScript makes of `./NAME/index.ts`.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

/** Compiling takes several times as long as the rest of the build, so its result is kept. */
const CACHE = 'node_modules/.cache/hearth';
const FLAGS = '-O3 --runtime stub --enable simd --importMemory --noAssert --use abort= --debug'.split(' ');
/** The only folder besides its own from which a module may import: the cache does not see changes elsewhere. */
const SHARED = 'src/core/assembly';

const filesIn = (folder) => readdirSync(folder).map((name) => join(folder, name));

async function compiled(folder) {
  const inputs = [...filesIn(folder), ...filesIn(SHARED), 'node_modules/assemblyscript/package.json'];
  const digest = inputs.reduce((hash, path) => hash.update(readFileSync(path)), createHash('sha256'));
  const path = join(CACHE, `${digest.update(FLAGS.join()).digest('hex')}.wasm`);
  if (!existsSync(path)) {
    const { main } = await import('assemblyscript/asc');
    const unfinished = `${path}.${process.pid}.wasm`;
    mkdirSync(CACHE, { recursive: true });
    const { error, stderr } = await main([join(folder, 'index.ts'), ...FLAGS, '--outFile', unfinished]);
    if (error) throw new Error(stderr.toString() || error.message);
    renameSync(unfinished, path);
  }
  return readFileSync(path);
}

/** The same for Vitest, since some tests import sources. */
export const assemblyInTests = {
  name: 'assembly',
  enforce: 'pre',
  resolveId: (path, importer) => (/^\..*\.wasm$/.test(path) ? `\0${join(dirname(importer), path)}.js` : undefined),
  async load(id) {
    const folder = /^\0(.*)\.wasm\.js$/.exec(id)?.[1];
    return folder && `export default Buffer.from('${(await compiled(folder)).toString('base64')}', 'base64');`;
  },
};

export const assembly = {
  name: 'assembly',
  setup(build) {
    build.onResolve({ filter: /^\..*\.wasm$/ }, ({ path, resolveDir }) => ({
      path: relative('.', join(resolveDir, path)),
      namespace: 'assembly',
    }));
    build.onLoad({ filter: /./, namespace: 'assembly' }, async ({ path }) => ({
      contents: await compiled(path.replace(/\.wasm$/, '')),
      loader: 'binary',
    }));
  },
};
