// A hundred rounds of smoothing, with and without a checkpoint after every tenth.
// Each round is checked, so without checkpoints round n repeats all n rounds.
// A second argument sets the number of rounds.
import { functions as F, Session } from 'hearth-sql';
import { scaled, timed } from './timing.mjs';

const [ROUNDS, ROUNDS_PER_CHECKPOINT] = [Number(process.argv[3] ?? 100), 10];
const session = await Session.open();

async function iterate(usesCheckpoints) {
  let state = session.range(scaled(100_000)).withColumns({ target: F.sin('id'), estimate: F.lit(0) });
  let error;
  for (let round = 1; round <= ROUNDS; round++) {
    state = state.withColumn('estimate', 'estimate + (target - estimate) / 10');
    if (usesCheckpoints && round % ROUNDS_PER_CHECKPOINT === 0) state = await state.checkpoint();
    ({ error } = await state.agg('max(abs(target - estimate)) AS error').first());
  }
  const planLines = (await state.explainString()).trim().split('\n').length;
  return `  error ${error.toExponential(1)}, final plan of ${planLines} lines`;
}

console.log(await timed('without checkpoints', () => iterate(false)));
console.log(await timed('with checkpoints', () => iterate(true)));

await session.close();
