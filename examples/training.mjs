// Twenty passes of gradient descent over one feature table, read as typed arrays.
import { Session } from 'hearth-sql';
import { scaled, timed } from './timing.mjs';

const [PASSES, LEARNING_RATE] = [20, 0.5];
const rowCount = scaled(300_000);
const session = await Session.open();

const features = session
  .range(rowCount)
  .selectExpr('sin(id) AS a', 'pmod(hash(id), 2001) / 1000 - 1 AS b')
  .withColumn('label', '3 * a - 2 * b');

async function train() {
  let [weightA, weightB] = [0, 0];
  for (let pass = 0; pass < PASSES; pass++) {
    let [slopeA, slopeB] = [0, 0];
    for await (const batch of features) {
      const [a, b, label] = ['a', 'b', 'label'].map((name) => batch.getChild(name).toArray());
      for (let row = 0; row < batch.numRows; row++) {
        const error = weightA * a[row] + weightB * b[row] - label[row];
        slopeA += error * a[row];
        slopeB += error * b[row];
      }
    }
    weightA -= (2 * LEARNING_RATE * slopeA) / rowCount;
    weightB -= (2 * LEARNING_RATE * slopeB) / rowCount;
  }
  return `  label = ${weightA.toFixed(2)} a + ${weightB.toFixed(2)} b`;
}

console.log(await timed('without the cache', train));
features.cache();
console.log(await timed('with the cache', train));

await session.close();
