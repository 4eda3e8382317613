// Installing and running the servers that service tests need.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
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
