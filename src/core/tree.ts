// Walks over plans and expressions. They keep their own stack, so depth costs no call frames,
// and they return the same object when nothing changed, so `===` detects a fixed point.
// Planning runs them before V8 has compiled them, where an indexed loop is several times quicker than an iterator.

export type Tree<T> = { readonly inputs: readonly T[] };

/** A node on the path from the root, with the results so far of its inputs. */
type Frame<T, R> = Readonly<{ node: T; inputs: readonly T[]; results: R[]; parent: Frame<T, R> | undefined }>;

export function withInputs<T extends Tree<T>>(node: T, inputs: readonly T[]): T {
  const old = node.inputs;
  for (let i = 0; i < inputs.length; i++) if (inputs[i] !== old[i]) return { ...node, inputs };
  return node;
}

/** Computes a result per node from those of its inputs. A shared subtree is visited once; `done` may carry over. */
export function foldUp<T extends Tree<T> & object, R>(
  root: T,
  combine: (node: T, inputs: R[]) => R,
  done: WeakMap<T, R> | Map<T, R> = new Map(),
): R {
  if (done.has(root)) return done.get(root) as R;
  let frame: Frame<T, R> = { node: root, inputs: root.inputs, results: [], parent: undefined };
  for (;;) {
    const { node, inputs, results, parent }: Frame<T, R> = frame;
    if (results.length < inputs.length) {
      const input = inputs[results.length];
      if (done.has(input)) results.push(done.get(input) as R);
      else frame = { node: input, inputs: input.inputs, results: [], parent: frame };
      continue;
    }
    const result = combine(node, results);
    done.set(node, result);
    if (!parent) return result;
    parent.results.push(result);
    frame = parent;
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
  const enter = (original: T, parent: Frame<T, T> | undefined): Frame<T, T> => {
    const node = rule(original);
    return { node, inputs: isFinal?.(node, original) ? [] : node.inputs, results: [], parent };
  };
  for (let frame = enter(root, undefined); ; ) {
    const { node, inputs, results, parent } = frame;
    if (results.length < inputs.length) {
      frame = enter(inputs[results.length], frame);
      continue;
    }
    const result = inputs.length === 0 ? node : withInputs(node, results);
    if (!parent) return result;
    parent.results.push(result);
    frame = parent;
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
    const { inputs } = node;
    for (let i = inputs.length - 1; i >= 0; i--) stack.push(inputs[i]);
  }
  return nodes;
}

export function someNode<T extends Tree<T>>(root: T, test: (node: T) => boolean): boolean {
  if (root.inputs.length === 0) return test(root);
  const stack = [root];
  for (let node = stack.pop(); node; node = stack.pop()) {
    if (test(node)) return true;
    const { inputs } = node;
    for (let i = 0; i < inputs.length; i++) stack.push(inputs[i]);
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
