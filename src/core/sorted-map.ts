// An immutable map in the order of its keys. A changed copy shares all but one path of the tree with the original, so
// making it takes logarithmic time. The tree is a treap: random priorities keep it balanced.

type Node<K, V> = Readonly<{ key: K; value: V; priority: number; left?: Node<K, V>; right?: Node<K, V> }>;
type Key = string | number;

function inserted<K extends Key, V>(node: Node<K, V> | undefined, key: K, value: V): Node<K, V> {
  if (!node) return { key, value, priority: Math.random(), left: undefined, right: undefined };
  if (key === node.key) return { ...node, value };
  if (key < node.key) {
    const left = inserted(node.left, key, value);
    return left.priority > node.priority ? { ...left, right: { ...node, left: left.right } } : { ...node, left };
  }
  const right = inserted(node.right, key, value);
  return right.priority > node.priority ? { ...right, left: { ...node, right: right.left } } : { ...node, right };
}

/** All keys on the left are less than all on the right. */
function joined<K, V>(left: Node<K, V> | undefined, right: Node<K, V> | undefined): Node<K, V> | undefined {
  if (!left || !right) return left ?? right;
  return left.priority > right.priority
    ? { ...left, right: joined(left.right, right) }
    : { ...right, left: joined(left, right.left) };
}

function removed<K extends Key, V>(node: Node<K, V> | undefined, key: K): Node<K, V> | undefined {
  if (!node) return undefined;
  if (key === node.key) return joined(node.left, node.right);
  return key < node.key ? { ...node, left: removed(node.left, key) } : { ...node, right: removed(node.right, key) };
}

export class SortedMap<K extends Key, V> {
  constructor(private readonly root?: Node<K, V>) {}

  get(key: K): V | undefined {
    let node = this.root;
    while (node && node.key !== key) node = key < node.key ? node.left : node.right;
    return node?.value;
  }

  with(key: K, value: V): SortedMap<K, V> {
    return new SortedMap(inserted(this.root, key, value));
  }

  without(key: K): SortedMap<K, V> {
    return new SortedMap(removed(this.root, key));
  }

  values(): V[] {
    const values: V[] = [];
    const visit = (node: Node<K, V> | undefined) => {
      if (!node) return;
      visit(node.left);
      values.push(node.value);
      visit(node.right);
    };
    visit(this.root);
    return values;
  }
}
