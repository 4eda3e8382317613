// A real Spark cluster on 127.0.0.1: a Connect server whose tasks run in two executor processes.
// SPARK_HOME may name a Spark 4.1 to start, and HEARTH_TEST_SPARK the port of a scratch server that runs on
// 127.0.0.1. The tests empty its catalog.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Session } from '../../dist/index.js';
import { ensureInstalled, freePort } from './processes.mjs';
import { ensurePyspark } from './pyspark.mjs';

const START_TIMEOUT_MS = 240_000;
/** The tests are short, so the optimizing compiler would cost more than it saves. */
const JAVA_OPTIONS = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC';

function installedSpark() {
  ensureInstalled(['java'], ['default-jre-headless']);
  const libraries = join(ensurePyspark(), 'lib');
  return readdirSync(libraries)
    .map((name) => join(libraries, name, 'site-packages', 'pyspark'))
    .find(existsSync);
}

const configuration = (folder, port) => ({
  'spark.connect.grpc.binding.address': '127.0.0.1',
  'spark.connect.grpc.binding.port': port,
  'spark.connect.progress.reportInterval': '100ms',
  // So that long statements must come back for more.
  'spark.connect.execute.reattachable.senderMaxStreamDuration': '2s',
  'spark.driver.host': '127.0.0.1',
  'spark.executor.extraJavaOptions': JAVA_OPTIONS,
  'spark.checkpoint.dir': join(folder, 'checkpoints'),
  'spark.local.dir': folder,
  'spark.locality.wait': 0,
  'spark.sql.shuffle.partitions': 2,
  // Otherwise each session has a class loader of its own, and compiles everything again.
  'spark.sql.artifact.isolation.enabled': false,
  'spark.ui.enabled': false,
});

async function answers(port) {
  const session = await Session.open({ remote: `sc://127.0.0.1:${port}` }).catch(() => undefined);
  await session?.close();
  return session !== undefined;
}

export async function startSparkServer() {
  if (process.env.HEARTH_TEST_SPARK) return { port: Number(process.env.HEARTH_TEST_SPARK), stop() {} };
  const installed = process.env.SPARK_HOME ?? installedSpark();
  const [folder, port] = [mkdtempSync(join(tmpdir(), 'hearth-spark-')), await freePort()];
  // Executors write under SPARK_HOME, so the scratch folder stands in for it.
  for (const name of ['bin', 'jars']) symlinkSync(join(installed, name), join(folder, name));
  const log = openSync(join(folder, 'log'), 'w');
  const child = spawn(
    join(folder, 'bin', 'spark-submit'),
    [
      ...['--class', 'org.apache.spark.sql.connect.service.SparkConnectServer'],
      ...['--master', 'local-cluster[2,1,1024]', '--driver-java-options', JAVA_OPTIONS],
      ...Object.entries(configuration(folder, port)).flatMap(([key, value]) => ['--conf', `${key}=${value}`]),
      'spark-internal',
    ],
    {
      cwd: folder,
      detached: true,
      stdio: ['ignore', log, log],
      env: {
        ...process.env,
        SPARK_HOME: folder,
        SPARK_SCALA_VERSION: '2.13',
        SPARK_LOCAL_IP: '127.0.0.1',
        SPARK_LOCAL_HOSTNAME: '127.0.0.1',
      },
    },
  );
  const ended = once(child, 'exit');
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  // The executors are in its process group.
  const kill = () => isRunning() && process.kill(-child.pid, 'SIGKILL');
  process.once('exit', kill);
  const stop = async () => {
    kill();
    await ended;
    rmSync(folder, { recursive: true, maxRetries: 5 });
  };
  for (const deadline = Date.now() + START_TIMEOUT_MS; isRunning() && Date.now() < deadline; await sleep(500))
    if (await answers(port)) return { port, stop };
  const output = readFileSync(join(folder, 'log'), 'utf8');
  await stop();
  throw new Error(`Spark did not start:\n${output.slice(-4000)}`);
}
