// The names under which a Delta table's files have its columns and the fields of its structs.

import { SqlError } from '../../core/errors.js';
import type { DataType, Field } from '../../core/types.js';
import { arrayType, field, mapType, structType } from '../../core/types.js';
import type { Footer } from '../parquet/footer.js';
import { indexOfName, namesOf } from '../schema-merge.js';

/** A column or a field. The fields of the structs in its `type` are such too. */
export type MappedField = Field & Readonly<{ physicalName: string; id?: number }>;

/** Gives the fields in `type` other names. It is `mapped`, or that with some fields left out. */
export function renamedFields(type: DataType, mapped: DataType, nameOf: (field: MappedField) => string): DataType {
  if (type.kind === 'array' && mapped.kind === 'array')
    return arrayType(renamedFields(type.element, mapped.element, nameOf));
  if (type.kind === 'map' && mapped.kind === 'map')
    return mapType(renamedFields(type.key, mapped.key, nameOf), renamedFields(type.value, mapped.value, nameOf));
  if (type.kind !== 'struct' || mapped.kind !== 'struct') return type;
  const names = namesOf(mapped.fields);
  return structType(
    type.fields.map((child) => {
      const own = mapped.fields[indexOfName(names, child.name)] as MappedField;
      return field(nameOf(own), renamedFields(child.type, own.type, nameOf));
    }),
  );
}

/** For a table that maps by id. A field that the file lacks gets a name that it cannot have, and so reads as NULL. */
export function namesByIdIn({ elements }: Footer, path: string): (field: MappedField) => string {
  const names = new Map(elements.flatMap(({ fieldId, name }) => (fieldId === undefined ? [] : [[fieldId, name]])));
  if (names.size === 0)
    throw new SqlError('DELTA_MISSING_FIELD_IDS', `${path} has no field ids, by which its table finds the columns.`);
  return ({ id }) => names.get(id!) ?? `\0${id}`;
}
