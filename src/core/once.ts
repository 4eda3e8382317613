/** A function that computes its value when it is first called, and gives the same one ever after. */
export function once<T>(compute: () => T): () => T {
  let known: Readonly<{ value: T }> | undefined;
  return () => {
    known ??= { value: compute() };
    return known.value;
  };
}
