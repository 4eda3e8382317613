// Leaves out the parts of a stored column that the wanted type does not have.
import { arrayType, type DataType, field, mapType, structType } from '../../core/types.js';
import { indexOfName, namesOf } from '../schema-merge.js';
import type { Typed } from './schema.js';

export function withNeededFields(stored: Typed, wanted: DataType): Typed {
  const { type, shape } = stored;
  if (shape.kind === 'list' && type.kind === 'array' && wanted.kind === 'array') {
    const element = withNeededFields({ type: type.element, shape: shape.inputs[0] }, wanted.element);
    return { type: arrayType(element.type), shape: { ...shape, inputs: [element.shape] } };
  }
  if (shape.kind === 'list' && type.kind === 'map' && wanted.kind === 'map') {
    const [pair] = shape.inputs;
    if (pair.kind !== 'struct' || pair.inputs.length !== 2) return stored;
    const value = withNeededFields({ type: type.value, shape: pair.inputs[1] }, wanted.value);
    const inputs = [{ ...pair, inputs: [pair.inputs[0], value.shape] }];
    return { type: mapType(type.key, value.type), shape: { ...shape, inputs } };
  }
  if (shape.kind !== 'struct' || type.kind !== 'struct' || wanted.kind !== 'struct') return stored;
  const names = namesOf(type.fields);
  const places = wanted.fields.map(({ name }) => indexOfName(names, name));
  const needed = type.fields.flatMap(({ name, type: child }, i) => {
    const whole = { type: child, shape: shape.inputs[i] };
    const readers = wanted.fields.filter((_, j) => places[j] === i);
    if (readers.length === 0) return [];
    return { name, ...(readers.length === 1 ? withNeededFields(whole, readers[0].type) : whole) };
  });
  // The levels of some field must tell which structs are NULL.
  if (needed.length === 0)
    needed.push({
      name: names[0],
      ...withNeededFields({ type: type.fields[0].type, shape: shape.inputs[0] }, structType([])),
    });
  return {
    type: structType(needed.map((child) => field(child.name, child.type))),
    shape: { ...shape, inputs: needed.map((child) => child.shape) },
  };
}
