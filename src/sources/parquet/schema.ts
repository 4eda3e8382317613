// From a footer's flat list of elements to columns, by the format's rules for lists and maps old and new.
import {
  arrayType,
  type DataType,
  type Field,
  field,
  mapType,
  type StructType,
  structType,
  VOID,
} from '../../core/types.js';
import type { Element, Footer } from './footer.js';
import { leafType } from './leaf-types.js';
import { parseSparkSchema, SPARK_SCHEMA_KEY, withSparkTypes } from './spark-schema.js';

/** A value is present from the definition level `definedAt`. `depth` counts the lists around it. */
type Levels = Readonly<{ definedAt: number; depth: number }>;
export type Leaf = Levels & Readonly<{ kind: 'leaf'; element: Element; chunkIndex: number; inputs: readonly [] }>;
/** How a column is stored. A map is a list of structs. */
export type Shape = Leaf | (Levels & Readonly<{ kind: 'list' | 'struct'; inputs: readonly Shape[] }>);
export type StoredColumn = Field & Readonly<{ shape: Shape }>;

type Node = Readonly<{ element: Element; chunkIndex: number; children: readonly Node[] }>;
export type Typed = Readonly<{ type: DataType; shape: Shape }>;

function treeOf(elements: readonly Element[]): Node {
  let next = 0;
  let leafCount = 0;
  const read = (): Node => {
    const element = elements[next++];
    const chunkIndex = element.physical ? leafCount++ : -1;
    return { element, chunkIndex, children: Array.from({ length: element.childCount }, read) };
  };
  return read();
}

function listOf(levels: Levels, entryOf: (inner: Levels) => Typed): Typed {
  const entry = entryOf({ definedAt: levels.definedAt + 1, depth: levels.depth + 1 });
  return { type: arrayType(entry.type), shape: { kind: 'list', ...levels, inputs: [entry.shape] } };
}

function structOf({ children }: Node, levels: Levels): Typed {
  const columns = children.map((child) => columnOf(child, levels));
  return {
    type: structType(columns.map(({ name, type }) => field(name, type))),
    shape: { kind: 'struct', ...levels, inputs: columns.map(({ shape }) => shape) },
  };
}

/** Old writers repeat the element itself, and newer ones a group around it. */
const isElementItself = ({ element, children }: Node, listName: string) =>
  children.length !== 1 || element.name === 'array' || element.name === `${listName}_tuple`;

function contentOf(node: Node, levels: Levels): Typed {
  const { element, chunkIndex, children } = node;
  if (element.physical)
    return { type: leafType(element), shape: { kind: 'leaf', ...levels, element, chunkIndex, inputs: [] } };
  const [repeated] = children;
  if (children.length !== 1 || repeated.element.repetition !== 'repeated') return structOf(node, levels);
  if (element.annotation === 'LIST')
    return listOf(levels, (inner) =>
      isElementItself(repeated, element.name) ? contentOf(repeated, inner) : columnOf(repeated.children[0], inner),
    );
  if (!element.annotation?.startsWith('MAP')) return structOf(node, levels);
  if (repeated.children.length === 1) return listOf(levels, (inner) => columnOf(repeated.children[0], inner));
  const { type, shape } = listOf(levels, (inner) => structOf(repeated, inner));
  const [key, value] = type.kind === 'array' && type.element.kind === 'struct' ? type.element.fields : [];
  return { type: mapType(key?.type ?? VOID, value?.type ?? VOID), shape };
}

function columnOf(node: Node, parent: Levels): StoredColumn {
  const { name, repetition } = node.element;
  const { type, shape } =
    repetition === 'repeated'
      ? listOf(parent, (inner) => contentOf(node, inner))
      : contentOf(node, { ...parent, definedAt: parent.definedAt + Number(repetition === 'optional') });
  return { ...field(name, type), shape };
}

export function columnsOf({ elements, metadata }: Footer): StoredColumn[] {
  const { type, shape } = structOf(treeOf(elements), { definedAt: 0, depth: 0 });
  const { fields } = withSparkTypes(type, parseSparkSchema(metadata.get(SPARK_SCHEMA_KEY))) as StructType;
  return fields.map((column, i) => ({ ...column, shape: shape.inputs[i] }));
}

export const leavesOf = (shape: Shape): Leaf[] => (shape.kind === 'leaf' ? [shape] : shape.inputs.flatMap(leavesOf));
