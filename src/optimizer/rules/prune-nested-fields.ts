import { nodesOf, transformUp } from '../../core/tree.js';
import { arrayType, containsType, type DataType, mapType, sameType, structType } from '../../core/types.js';
import { type Column, type Expr, isCall, isPassed, type Literal } from '../../logical/expression.js';
import { expressionsOf, type Generate, outputOf, type Plan, type Scan } from '../../logical/plan.js';

/** Leads to a part of a value that is read whole. A step is the number of a field, or one of the two below. */
type Path = readonly number[];
/** Into the elements of an array, or the values of a map. */
const INSIDE = 0;
/** Only whether the value is NULL is read, and the size of a collection. */
const OUTLINE = -1;
const WHOLE: readonly Path[] = [[]];

/** By column id. */
type Reads = Map<number, Path[]>;

const hasStruct = ({ type }: Column) => containsType(type, ({ kind }) => kind === 'struct');
const mayBeNarrowed = (plan: Plan): plan is Scan =>
  plan.kind === 'Scan' && plan.table.format === 'parquet' && plan.output.some(hasStruct);

/** What is read of an expression's first input, given what is read of its result. */
function pathsInInput(expr: Expr, paths: readonly Path[]): readonly Path[] {
  const fieldNumber = () => (expr.inputs[1] as Literal).value as number;
  if (isCall(expr, '$field')) return paths.map((path) => [fieldNumber(), ...path]);
  if (isCall(expr, '$item')) return [[OUTLINE], ...paths.map((path) => [INSIDE, ...path])];
  if (isCall(expr, '$fields'))
    return paths.map((path) => (path[0] === OUTLINE ? path : [INSIDE, fieldNumber(), ...path.slice(1)]));
  return ['isnull', 'isnotnull', 'size'].some((name) => isCall(expr, name)) ? [[OUTLINE]] : WHOLE;
}

function noteReads(root: Expr, rootPaths: readonly Path[], reads: Reads): void {
  const waiting = [{ expr: root, paths: rootPaths }];
  const readWhole = new Set<Expr>();
  for (const { expr, paths } of waiting) {
    if (readWhole.has(expr)) continue;
    if (paths === WHOLE) readWhole.add(expr);
    if (expr.kind === 'Column') reads.set(expr.id, [...(reads.get(expr.id) ?? []), ...paths]);
    for (const [i, input] of expr.inputs.entries())
      waiting.push({ expr: input, paths: i === 0 ? pathsInInput(expr, paths) : WHOLE });
  }
}

function pathsInSource({ source, shape, columns }: Generate, reads: Reads): readonly Path[] {
  if (source.type.kind !== 'array') return WHOLE;
  const inElements = columns
    .slice(shape.hasPosition ? 1 : 0)
    .flatMap(({ id }, i) => (reads.get(id) ?? []).map((path) => (shape.unpacks ? [i, ...path] : path)));
  return [[OUTLINE], ...inElements.map((path) => [INSIDE, ...path])];
}

/** A node comes before its inputs in `nodes`. */
function readsIn(nodes: readonly Plan[]): Reads {
  const reads: Reads = new Map();
  for (const column of outputOf(nodes[0])) noteReads(column, WHOLE, reads);
  for (const plan of nodes) {
    if (plan.kind === 'Project') {
      for (const item of plan.items) if (!isPassed(item)) noteReads(item.expr, reads.get(item.column.id) ?? [], reads);
    } else if (plan.kind === 'Generate') noteReads(plan.source, pathsInSource(plan, reads), reads);
    else {
      const readsByPosition = plan.kind === 'Union' || plan.kind === 'Recursion';
      for (const expr of readsByPosition ? plan.inputs.flatMap(outputOf) : expressionsOf(plan))
        noteReads(expr, WHOLE, reads);
    }
  }
  return reads;
}

function neededPart(type: DataType, paths: readonly Path[]): DataType {
  if (paths.some(({ length }) => length === 0)) return type;
  const after = (step: number) => paths.filter(([first]) => first === step).map((path) => path.slice(1));
  if (type.kind === 'array') return arrayType(neededPart(type.element, after(INSIDE)));
  if (type.kind === 'map') return mapType(type.key, neededPart(type.value, after(INSIDE)));
  // A file's fields are found by name, which must then be unambiguous.
  if (type.kind !== 'struct' || new Set(type.fields.map(({ name }) => name.toLowerCase())).size < type.fields.length)
    return type;
  return structType(
    type.fields.flatMap((child, i) =>
      after(i).length > 0 ? { ...child, type: neededPart(child.type, after(i)) } : [],
    ),
  );
}

/**
 * Tells each Parquet scan which fields of its structs are read. Columns keep their types, and the other fields are NULL,
 * so no rule that could come to read one may run after this.
 */
export function pruneNestedFields(root: Plan): Plan {
  const nodes = nodesOf(root);
  if (!nodes.some(mayBeNarrowed)) return root;
  const reads = readsIn(nodes);
  return transformUp(root, (plan) => {
    if (!mayBeNarrowed(plan)) return plan;
    const neededTypes = new Map<number, DataType>();
    for (const [i, { id, type }] of plan.output.entries()) {
      const needed = neededPart(type, reads.get(id) ?? []);
      if (!sameType(needed, type)) neededTypes.set(plan.ordinals[i], needed);
    }
    return neededTypes.size > 0 ? { ...plan, neededTypes } : plan;
  });
}
