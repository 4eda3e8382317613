/** True at the counts 1, 2, 4, 8 and so on, so that work which may not pay waits twice as long after each try. */
export const isDueForTry = (count: number) => count >= 1 && Number.isInteger(Math.log2(count));
