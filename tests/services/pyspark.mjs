// One installation of PySpark, whose jars are also the Spark that the tests start.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { ensureCondaPackage } from './processes.mjs';

const root = fileURLToPath(new URL('../..', import.meta.url));

/** What PySpark needs for Spark Connect, and what runs its tests. */
const COMPANIONS = ['grpcio', 'grpcio-status', 'googleapis-common-protos', 'zstandard', 'pyarrow', 'pandas', 'pytest'];

export const ensurePyspark = () => ensureCondaPackage('pyspark', '4.1.2', COMPANIONS);

export const ensurePython = () => join(ensurePyspark(), 'bin', 'python');

/** Runs pytest on a folder of the project. It rejects with the output if a test fails. */
export async function runPytest(folder, env = {}) {
  const python = ensurePython();
  const args = ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', join(root, folder)];
  const command = [process.execPath, join(root, 'dist', 'cli.js')].map((part) => JSON.stringify(part)).join(' ');
  const options = { env: { ...process.env, HEARTH: command, PYSPARK_PYTHON: python, ...env } };
  const { stdout } = await promisify(execFile)(python, args, options).catch((error) => {
    throw new Error(`${error.stdout}\n${error.stderr}`);
  });
  return stdout;
}
