// Runs a Python script against a new server on this machine, whose address becomes the script's first argument.
// It installs PySpark if it must. Usage: node scripts/run-pyspark.mjs SCRIPT [ARGUMENTS]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Session } from '../dist/index.js';
import { ensurePython } from '../tests/services/pyspark.mjs';

// PySpark 4.1 can deadlock when the collector finalizes an old SparkSession in the middle of another one's call.
const WITHOUT_COLLECTOR = `import gc, runpy, sys
gc.disable()
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")`;

const [script, ...args] = process.argv.slice(2);
const python = ensurePython();
const session = await Session.open();
try {
  const { url } = await session.serve({ port: 0 });
  const [status] = await once(
    spawn(python, ['-c', WITHOUT_COLLECTOR, script, url, ...args], { stdio: 'inherit' }),
    'exit',
  );
  process.exitCode = status ?? 1;
} finally {
  await session.close();
}
