// Projects outside the checkout, into which the package is installed as its users install it.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const root = join(import.meta.dirname, '../..');

export const run = (cwd, command, ...args) =>
  execFileSync(command, args, { cwd, encoding: 'utf8', timeout: 500_000, stdio: 'pipe' }).trim();

export const programsIn = (page) =>
  [...readFileSync(join(root, page), 'utf8').matchAll(/^```js\n(.*?)^```/gms)].map(([, code]) => code);

/** What the comments `→ text` of a program say that it prints. */
export const promisedOutputOf = (program) => [...program.matchAll(/→ (.*)/g)].map(([, line]) => line).join('\n');

export function writeInto(project, name, text) {
  mkdirSync(dirname(join(project, name)), { recursive: true });
  writeFileSync(join(project, name), text);
}

/** A tarball of the last commit. It is made in a clone, so that packing cannot rebuild the dist/ that other tests use. */
export function packed(scratch) {
  const clone = join(scratch, 'clone');
  run(scratch, 'git', 'clone', '--quiet', root, clone);
  symlinkSync(join(root, 'node_modules'), join(clone, 'node_modules'));
  return join(clone, run(clone, 'npm', 'pack', '--silent').split('\n').at(-1));
}

/** Where better-sqlite3 cannot download its binary, each install would compile it for minutes. It gets the checkout's. */
function lendSqliteBinary(folder) {
  const sqlite = join(root, 'node_modules/better-sqlite3');
  const { version } = JSON.parse(readFileSync(join(sqlite, 'package.json'), 'utf8'));
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
  run(sqlite, 'tar', '-czf', join(folder, name), 'build/Release/better_sqlite3.node');
  process.env.npm_config_better_sqlite3_local_prebuilds = folder;
}

/** A package as npm names it, in the version that the checkout uses. */
export const asInCheckout = (name) =>
  `${name}@${JSON.parse(readFileSync(join(root, 'node_modules', name, 'package.json'), 'utf8')).version}`;

export function createProject(project, packages) {
  const manifest = { private: true, type: 'module', allowScripts: { 'better-sqlite3': true, 'hearth-sql': true } };
  writeInto(project, 'package.json', JSON.stringify(manifest));
  lendSqliteBinary(dirname(project));
  run(project, 'npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', ...packages);
}
