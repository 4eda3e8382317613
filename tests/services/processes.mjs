// Installing and running the servers that service tests need.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const START_TIMEOUT_MS = 120_000;

/** Installs Debian `packages` unless all `programs` are on the PATH. */
export function ensureInstalled(programs, packages) {
  if (programs.every((program) => spawnSync('which', [program]).status === 0)) return;
  const asRoot = [
    ...(process.getuid() === 0 ? [] : ['sudo']),
    'env',
    'DEBIAN_FRONTEND=noninteractive',
    'apt-get',
    '-q',
  ];
  for (const command of [['update'], ['install', '-y', '--no-install-recommends', ...packages]])
    execFileSync(asRoot[0], [...asRoot.slice(1), ...command], { stdio: 'inherit' });
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** The folder of a conda-forge package and its `companions`, installed with micromamba into the user's cache unless they are there. */
export function ensureCondaPackage(name, version, companions = []) {
  const folder = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'hearth-sql', `${name}-${version}`);
  const marker = join(folder, 'installed');
  const isCreated = existsSync(marker);
  if (isCreated && readFileSync(marker, 'utf8') === companions.join(' ')) return folder;
  if (!isCreated) rmSync(folder, { recursive: true, force: true });
  const packages = [`${name}=${version}`, ...companions];
  execFileSync(
    'micromamba',
    [isCreated ? 'install' : 'create', '-q', '-y', '-p', folder, '-c', 'conda-forge', ...packages],
    {
      stdio: 'inherit',
    },
  );
  writeFileSync(marker, companions.join(' '));
  return folder;
}

/** Returns a function that stops it. */
export function startProcess(program, args, env = process.env) {
  const child = spawn(program, args, { env, stdio: 'ignore' });
  const ended = once(child, 'exit');
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  return async () => {
    kill();
    await ended;
  };
}

export async function waitUntilServing(url) {
  for (const deadline = Date.now() + START_TIMEOUT_MS; Date.now() < deadline; await sleep(250))
    if (await fetch(url).catch(() => undefined)) return;
  throw new Error(`Nothing answers at ${url}.`);
}
