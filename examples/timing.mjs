// What the examples share. `node examples/NAME.mjs 0.1` runs one on a tenth of its rows.
const scale = Number(process.argv[2] ?? 1);

export const scaled = (rowCount) => Math.ceil(rowCount * scale);

/** Prints how long `work` took, and gives its result. */
export async function timed(label, work) {
  const startedAt = performance.now();
  const result = await work();
  console.log(`${label}: ${(performance.now() - startedAt).toFixed(0)} ms`);
  return result;
}
