// Times the tests of examples/pyspark on Hearth and on a local Spark, from the start of Python to its end.
// It installs PySpark if it must, and needs Java. Usage: node bench/pyspark.mjs [RUNS]
import { ensurePython, runPytest } from '../tests/services/pyspark.mjs';
import { quantile, timed } from './harness.mjs';

const runs = Number(process.argv[2] ?? 5);
const times = { hearth: [], spark: [] };

ensurePython();
// The engines take turns, so that a busy moment slows them alike. The first round only warms the file cache.
for (let round = 0; round <= runs; round++)
  for (const engine of Object.keys(times)) {
    const { ms } = await timed(() => runPytest('examples/pyspark', { ENGINE: engine, SPARK_LOCAL_IP: '127.0.0.1' }));
    if (round > 0) times[engine].push(ms);
  }

const medianOf = (engine) => quantile(times[engine], 0.5);
for (const engine of Object.keys(times)) console.log(`${engine.padEnd(8)}${medianOf(engine).toFixed(0)} ms`);
console.log(`hearth / spark: ${(medianOf('hearth') / medianOf('spark')).toFixed(2)} (medians of ${runs} runs)`);
