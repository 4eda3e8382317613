/** A function that computes its value when it is first called, and gives the same one ever after. */
export function once<T>(compute: () => T): () => T {
  let known: Readonly<{ value: T }> | undefined;
  return () => {
    known ??= { value: compute() };
    return known.value;
  };
}

/** Unlike a closure that is written in place, it holds on to nothing but the value. */
export const constantly =
  <T>(value: T) =>
  () =>
    value;
