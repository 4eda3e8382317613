// The expressions of one operator as a graph, in which equal subexpressions are one node.

import { isNested, typeSql, VOID } from '../../core/types.js';
import { identityKey } from '../../core/values.js';
import { scalarFunction } from '../../functions/registry.js';
import type { Expr, Lambda, Variable } from '../../logical/expression.js';
import { isCall, literal } from '../../logical/expression.js';

/** Beyond this many, what a node depends on is not kept. */
const MAX_SOURCES = 4;

export class Node {
  /** The places in the graph that use it. */
  useCount = 0;
  readonly isDeterministic: boolean;
  /** Whether it is a column, a lambda's parameter, or a field of such. Reading one computes nothing. */
  readonly isSource: boolean;
  /** The sources that its value depends on, or undefined if they are many. */
  readonly sources: readonly Node[] | undefined;
  /** Whether one row of it, or of a part of it, can hold any number of values. */
  readonly holdsCollections: boolean;

  constructor(
    readonly id: number,
    readonly expr: Expr,
    readonly inputs: readonly Node[],

    /** A lambda's own parameters. */
    readonly parameters: readonly Node[] = [],
  ) {
    const isRandom = expr.kind === 'Call' && scalarFunction(expr.name).nondeterministic !== undefined;
    this.isDeterministic = !isRandom && inputs.every((input) => input.isDeterministic);
    this.isSource =
      expr.kind === 'Column' || expr.kind === 'Variable' || (isCall(expr, '$field') && inputs[0].isSource);
    this.sources = this.isSource ? [this] : sourcesOf(inputs, parameters);
    this.holdsCollections = isNested(expr.type) || inputs.some((input) => input.holdsCollections);
    for (const input of inputs) input.useCount++;
  }
}

/** The column or parameter that a source is, or is a field of. */
export const wholeOf = (source: Node): Node =>
  source.isSource && source.inputs.length > 0 ? wholeOf(source.inputs[0]) : source;

function sourcesOf(inputs: readonly Node[], bound: readonly Node[]): Node[] | undefined {
  const all: Node[] = [];
  for (const { sources } of inputs) {
    if (!sources) return undefined;
    for (const source of sources) if (!all.includes(source) && !bound.includes(wholeOf(source))) all.push(source);
    if (all.length > MAX_SOURCES) return undefined;
  }
  return all;
}

function headOf(expr: Expr): string {
  if (expr.kind === 'Column') return `#${expr.id}`;
  if (expr.kind === 'Literal') return `${typeSql(expr.type)}:${identityKey(expr.value)}`;
  return expr.kind === 'Call' ? `${expr.name}/${expr.overload}:${typeSql(expr.type)}@${expr.zone}` : expr.kind;
}

/** By slot, the parameters of the lambdas that enclose an expression. */
type Variables = ReadonlyMap<number, Node>;

/** A node for each of the expressions. */
export function graphOf(exprs: readonly Expr[]): Node[] {
  const known = new Map<string, Node>();
  let nodeCount = 0;

  function intern(key: string, expr: Expr, inputs: Node[], parameters?: Node[]): Node {
    const node = known.get(key) ?? new Node(nodeCount++, expr, inputs, parameters);
    if (node.isDeterministic) known.set(key, node);
    return node;
  }

  /** Parameters are told apart by how deep their lambda lies, since two lambdas may use one slot. */
  function lambdaNode(lambda: Lambda, outer: Variables, depth: number): Node {
    const variables = new Map(outer);
    const parameters = lambda.slots.map((slot, i) => {
      const variable = freeVariable(lambda.inputs[0], slot) ?? { ...literal(null, VOID), kind: 'Variable', slot };
      const node = intern(`$${depth}.${i}:${typeSql(variable.type)}`, variable, []);
      variables.set(slot, node);
      return node;
    });
    const body = nodeOf(lambda.inputs[0], variables, depth + 1);
    return intern(`Lambda${parameters.map(({ id }) => id)}(${body.id})`, lambda, [body], parameters);
  }

  function nodeOf(expr: Expr, variables: Variables, depth: number): Node {
    if (expr.kind === 'Variable') return variables.get(expr.slot)!;
    if (expr.kind === 'Lambda') return lambdaNode(expr, variables, depth);
    const inputs: Node[] = [];
    for (const input of expr.inputs) inputs.push(nodeOf(input, variables, depth));
    return intern(`${headOf(expr)}(${inputs.map(({ id }) => id)})`, expr, inputs);
  }

  const roots = exprs.map((expr) => nodeOf(expr, new Map(), 0));
  for (const root of roots) root.useCount++;
  return roots;
}

/** A use of a lambda's parameter in its body, which tells its type. An inner lambda may have the same slot. */
function freeVariable(expr: Expr, slot: number): Variable | undefined {
  if (expr.kind === 'Variable') return expr.slot === slot ? expr : undefined;
  if (expr.kind === 'Lambda' && expr.slots.includes(slot)) return undefined;
  for (const input of expr.inputs) {
    const variable = freeVariable(input, slot);
    if (variable) return variable;
  }
  return undefined;
}
