// A Delta table's columns, and the names or ids under which its files have them.
import type { TableColumn } from '../../core/declared-types.js';
import { SqlError } from '../../core/errors.js';
import type { DataType } from '../../core/types.js';
import { arrayType, field, mapType, structType } from '../../core/types.js';
import { parseDataType, parseDeclaredType } from '../../parser/parse.js';
import type { SparkType } from '../parquet/spark-schema.js';
import { canRead, indexOfName, namesOf } from '../schema-merge.js';
import { malformed, parseJsonObject } from './actions.js';
import type { MappedField } from './column-mapping.js';
import { renamedFields } from './column-mapping.js';
import type { LogState } from './log.js';

export type DeltaColumn = TableColumn &
  Readonly<{
    mapped: MappedField;
    /** Older files have it as a FLOAT, whose bounds in the log are not those of the DOUBLE that it reads as. */
    wasFloat: boolean;
  }>;

export type DeltaSchema = Readonly<{
  columns: readonly DeltaColumn[];
  /** The ordinals of the partition columns, which may be anywhere among the others. */
  partitionOrdinals: readonly number[];
  mapsById: boolean;
}>;

type SchemaField = Readonly<{ name: string; type: SparkType; metadata?: Readonly<Record<string, unknown>> }>;
type TypeChange = Readonly<{ fromType: string; toType: string }>;

const PRIMITIVE_TYPE =
  /^(string|long|integer|short|byte|float|double|boolean|binary|date|timestamp(_ntz)?|void|decimal(\(.*\))?|(var)?char\(\d+\)|interval .+)$/;

function mappingModeOf({ protocol, metadata }: LogState, path: string): string {
  const isSupported = protocol.minReaderVersion === 2 || protocol.readerFeatures?.includes('columnMapping');
  const mode = (isSupported && metadata.configuration?.['delta.columnMapping.mode']?.toLowerCase()) || 'none';
  if (['none', 'name', 'id'].includes(mode)) return mode;
  throw new SqlError('DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE', `${path} maps its columns by '${mode}'.`);
}

class SchemaReader {
  constructor(
    private readonly path: string,
    private readonly mode: string,
  ) {}

  /** As in Spark, fields of the type VOID are left out. */
  fieldsOf(struct: SparkType | undefined): DeltaColumn[] {
    const fields = typeof struct === 'object' ? (struct.fields as readonly SchemaField[] | undefined) : undefined;
    if (!Array.isArray(fields) || fields.some((each) => typeof each?.name !== 'string'))
      throw malformed(this.path, 'has a schema that cannot be read');
    return fields.filter(({ type }) => type !== 'void').map((each) => this.#fieldOf(each));
  }

  #fieldOf({ name, type: stated, metadata }: SchemaField): DeltaColumn {
    const mappedType = this.#typeOf(stated, name);
    const physicalName = this.mode === 'none' ? name : metadata?.['delta.columnMapping.physicalName'];
    const id = metadata?.['delta.columnMapping.id'] as number | undefined;
    if (typeof physicalName !== 'string' || (this.mode === 'id' && typeof id !== 'number'))
      throw malformed(this.path, `maps its columns, but not \`${name}\``);
    const changes = (metadata?.['delta.typeChanges'] ?? []) as readonly TypeChange[];
    for (const change of changes) this.#assertWidens(change, name);
    const limited = metadata?.__CHAR_VARCHAR_TYPE_STRING;
    return {
      ...field(
        name,
        renamedFields(mappedType, mappedType, (child) => child.name),
      ),
      declared: typeof limited === 'string' ? parseDeclaredType(limited) : undefined,
      comment: typeof metadata?.comment === 'string' ? metadata.comment : undefined,
      mapped: { ...field(name, mappedType), physicalName, id },
      wasFloat: changes.some(({ fromType }) => fromType === 'float'),
    };
  }

  #assertWidens({ fromType, toType }: TypeChange, name: string): void {
    if (canRead(this.#typeOf(fromType, name), this.#typeOf(toType, name))) return;
    throw new SqlError(
      'DELTA_UNSUPPORTED_TYPE_CHANGE_IN_SCHEMA',
      `In ${this.path}, \`${name}\` was changed from ${fromType} to ${toType}, which is no widening.`,
    );
  }

  #primitiveOf(stated: string): DataType {
    try {
      return parseDataType(stated);
    } catch {
      throw malformed(this.path, `has the type ${stated} in its schema`);
    }
  }

  #typeOf(stated: SparkType | undefined, name: string): DataType {
    if (typeof stated === 'string' && PRIMITIVE_TYPE.test(stated)) return this.#primitiveOf(stated);
    const nested = typeof stated === 'object' ? stated : undefined;
    switch (nested?.type) {
      case 'array':
        return arrayType(this.#typeOf(nested.elementType, name));
      case 'map':
        return mapType(this.#typeOf(nested.keyType, name), this.#typeOf(nested.valueType, name));
      case 'struct':
        return structType(this.fieldsOf(nested).map(({ mapped }) => mapped));
      default:
        throw new SqlError(
          'DELTA_UNSUPPORTED_DATA_TYPES',
          `In ${this.path}, \`${name}\` has the type ${String(nested?.type ?? stated).toUpperCase()}, which Hearth lacks.`,
        );
    }
  }
}

export function schemaOf(state: LogState, path: string): DeltaSchema {
  const { schemaString, partitionColumns, format } = state.metadata;
  if ((format?.provider ?? 'parquet').toLowerCase() !== 'parquet')
    throw new SqlError(
      'DELTA_UNSUPPORTED_FEATURES_FOR_READ',
      `${path} keeps its rows as ${format?.provider}, not Parquet.`,
    );
  const mode = mappingModeOf(state, path);
  const columns = new SchemaReader(path, mode).fieldsOf(parseJsonObject(schemaString) as SparkType | undefined);
  const partitionOrdinals = (partitionColumns ?? []).map((name) => {
    const ordinal = indexOfName(namesOf(columns), name);
    if (ordinal < 0) throw malformed(path, `is partitioned by \`${name}\`, which is not in its schema`);
    return ordinal;
  });
  return { columns, partitionOrdinals, mapsById: mode === 'id' };
}
