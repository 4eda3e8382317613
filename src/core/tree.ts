// Walks over plans and expressions. They keep their stack in an array, so depth costs no call frames,
// and they return the same object when nothing changed, so `===` detects a fixed point.

export type Tree<T> = { readonly inputs: readonly T[] };

export function withInputs<T extends Tree<T>>(node: T, inputs: readonly T[]): T {
  return inputs.every((input, i) => input === node.inputs[i]) ? node : { ...node, inputs };
}

/** Computes a result per node from those of its inputs. A shared subtree is visited once; `done` may carry over. */
export function foldUp<T extends Tree<T> & object, R>(
  root: T,
  combine: (node: T, inputs: R[]) => R,
  done: WeakMap<T, R> | Map<T, R> = new Map(),
): R {
  if (done.has(root)) return done.get(root) as R;
  // The path from the root, with the results so far of each node's inputs.
  const stack = [{ node: root, results: [] as R[] }];
  for (;;) {
    const { node, results } = stack[stack.length - 1];
    if (results.length < node.inputs.length) {
      const input = node.inputs[results.length];
      if (done.has(input)) results.push(done.get(input) as R);
      else stack.push({ node: input, results: [] });
      continue;
    }
    const result = combine(node, results);
    done.set(node, result);
    stack.pop();
    if (stack.length === 0) return result;
    stack[stack.length - 1].results.push(result);
  }
}

export const transformUp = <T extends Tree<T>>(root: T, rule: (node: T) => T): T =>
  root.inputs.length === 0 ? rule(root) : foldUp<T, T>(root, (node, inputs) => rule(withInputs(node, inputs)));

/** Applies `rule` to a node, then to the inputs of its result unless `isFinal` says to leave them. */
export function transformDown<T extends Tree<T>>(
  root: T,
  rule: (node: T) => T,
  isFinal?: (result: T, original: T) => boolean,
): T {
  const stack: { node: T; inputs: T[] }[] = [];
  const enter = (original: T) => {
    const node = rule(original);
    stack.push({ node, inputs: isFinal?.(node, original) ? [...node.inputs] : [] });
  };
  enter(root);
  for (;;) {
    const { node, inputs } = stack.at(-1)!;
    if (inputs.length < node.inputs.length) {
      enter(node.inputs[inputs.length]);
      continue;
    }
    stack.pop();
    if (stack.length === 0) return withInputs(node, inputs);
    stack.at(-1)!.inputs.push(withInputs(node, inputs));
  }
}

/** Replaces the topmost nodes for which `replacement` has an answer. */
export const replaceNodes = <T extends Tree<T>>(root: T, replacement: (node: T) => T | undefined): T => {
  if (root.inputs.length === 0) return replacement(root) ?? root;
  let replaced = false;
  const rule = (node: T) => {
    const result = replacement(node);
    replaced = result !== undefined;
    return result ?? node;
  };
  return transformDown(root, rule, () => replaced);
};

/** Every node, parents first and left to right. */
export function nodesOf<T extends Tree<T>>(root: T): T[] {
  const nodes: T[] = [];
  const stack = [root];
  for (let node = stack.pop(); node; node = stack.pop()) {
    nodes.push(node);
    for (let i = node.inputs.length - 1; i >= 0; i--) stack.push(node.inputs[i]);
  }
  return nodes;
}

export function someNode<T extends Tree<T>>(root: T, test: (node: T) => boolean): boolean {
  if (root.inputs.length === 0) return test(root);
  const stack = [root];
  for (let node = stack.pop(); node; node = stack.pop()) {
    if (test(node)) return true;
    for (const input of node.inputs) stack.push(input);
  }
  return false;
}

/** Draws a tree as Spark's EXPLAIN does. */
export function drawTree<T>(root: T, label: (node: T) => string, childrenOf: (node: T) => readonly T[]): string {
  const lines: string[] = [];
  const stack = [{ node: root, prefix: '', indent: '' }];
  for (let entry = stack.pop(); entry; entry = stack.pop()) {
    lines.push(entry.prefix + label(entry.node));
    const children = childrenOf(entry.node);
    for (let i = children.length - 1; i >= 0; i--) {
      const isLast = i === children.length - 1;
      stack.push({
        node: children[i],
        prefix: entry.indent + (isLast ? '+- ' : ':- '),
        indent: entry.indent + (isLast ? '   ' : ':  '),
      });
    }
  }
  return lines.join('\n');
}
