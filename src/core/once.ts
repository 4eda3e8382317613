/** A function that computes its value when it is first called, and gives the same one ever after. */
export function once<T>(compute: () => T): () => T {
  let known: Readonly<{ value: T }> | undefined;
  return () => {
    known ??= { value: compute() };
    return known.value;
  };
}

/** A function that computes its value once for each object, and keeps it for as long as that lives. */
export function oncePer<Key extends object, T>(compute: (key: Key) => T): (key: Key) => T {
  const known = new WeakMap<Key, T>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key)!;
  };
}

/** Unlike a closure that is written in place, it holds on to nothing but the value. */
export const constantly =
  <T>(value: T) =>
  () =>
    value;
