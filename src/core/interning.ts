// V8 keeps one copy of each string that is a literal or a property name, the interned one. A string that came in a message
// or out of JSON is another copy, and once it is used as a key, as in `BITS[type.kind]`, it only forwards to that one.
// If garbage is collected while V8 compiles a closure over such a string, Node 20 can turn `type.kind === 'int'` into
// `false`, and a batch gets wrong values. Interned strings never forward, so plans and types must hold those.

/** An equal string that is V8's own copy. */
const interned = (text: string) => Object.keys({ __proto__: null, [text]: true })[0];

/** Interns the strings in objects and arrays in place, and gives them. Their parts may be shared, and deeply nested. */
export function internStrings<T>(data: T): T {
  const copies = new Map<string, string>();
  const root = { data };
  const parts = new Set<object>([root]);

  function visit(part: object, key: string | number): void {
    const fields = part as Record<string | number, unknown>;
    const value = fields[key];
    if (typeof value === 'string') fields[key] = copies.get(value) ?? copies.set(value, interned(value)).get(value);
    else if (typeof value === 'object' && value !== null && !ArrayBuffer.isView(value)) parts.add(value);
  }

  // The loop also reaches the parts that are added while it runs.
  for (const part of parts) {
    if (Array.isArray(part)) for (let i = 0; i < part.length; i++) visit(part, i);
    else for (const key in part) visit(part, key);
  }
  return root.data;
}
