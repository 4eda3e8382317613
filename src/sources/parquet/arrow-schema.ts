// The Arrow schema that pyarrow, pandas and Polars keep in a footer. It alone tells a duration from the integer that
// stores it. Nearly all of their files have one, and loading the Arrow library takes longer than most reads, so the few
// fields that matter are taken straight from the FlatBuffer (see Message.fbs and Schema.fbs in Arrow's format).

export const ARROW_SCHEMA_KEY = 'ARROW:schema';

const UNITS = ['SECONDS', 'MILLIS', 'MICROS', 'NANOS'] as const;
export type DurationUnit = (typeof UNITS)[number];

const CONTINUATION_MARK = -1;
const DURATION_TYPE = 18;
const DEFAULT_UNIT = 1;

// The positions of fields in their tables.
const MESSAGE_HEADER = 2;
const SCHEMA_FIELDS = 1;
const FIELD_TYPE_ID = 2;
const FIELD_TYPE = 3;
const FIELD_CHILDREN = 5;
const DURATION_UNIT = 0;

/** Where a field of the table lies, or undefined if it has its default. */
function fieldAt(bytes: Buffer, table: number, position: number): number | undefined {
  const directory = table - bytes.readInt32LE(table);
  const entry = 4 + 2 * position;
  const offset = entry < bytes.readUInt16LE(directory) ? bytes.readUInt16LE(directory + entry) : 0;
  return offset === 0 ? undefined : table + offset;
}

const follow = (bytes: Buffer, pointer: number) => pointer + bytes.readUInt32LE(pointer);

/** Only as many as `maxCount`, so that a damaged buffer cannot make the walk long. */
function addLeaves(bytes: Buffer, list: number, units: (DurationUnit | undefined)[], maxCount: number): void {
  for (let i = 0; i < bytes.readUInt32LE(list) && units.length <= maxCount; i++) {
    const field = follow(bytes, list + 4 + 4 * i);
    const children = fieldAt(bytes, field, FIELD_CHILDREN);
    const typeId = fieldAt(bytes, field, FIELD_TYPE_ID);
    if (children && bytes.readUInt32LE(follow(bytes, children)) > 0)
      addLeaves(bytes, follow(bytes, children), units, maxCount);
    else if (typeId && bytes[typeId] === DURATION_TYPE) {
      const unit = fieldAt(bytes, follow(bytes, fieldAt(bytes, field, FIELD_TYPE)!), DURATION_UNIT);
      units.push(UNITS[unit ? bytes.readInt16LE(unit) : DEFAULT_UNIT]);
    } else units.push(undefined);
  }
}

/** For each leaf column in turn, its unit if it is a duration. Empty if the schema does not describe the file. */
export function durationUnitsOf(base64: string, leafCount: number): (DurationUnit | undefined)[] {
  const bytes = Buffer.from(base64, 'base64');
  const units: (DurationUnit | undefined)[] = [];
  try {
    // The message follows its length, and since Arrow 0.15 a mark before that.
    const message = follow(bytes, bytes.readInt32LE(0) === CONTINUATION_MARK ? 8 : 4);
    const schema = follow(bytes, fieldAt(bytes, message, MESSAGE_HEADER)!);
    addLeaves(bytes, follow(bytes, fieldAt(bytes, schema, SCHEMA_FIELDS)!), units, leafCount);
  } catch {
    // Readers that know nothing of Arrow can read the file, so a damaged schema only goes unused.
    return [];
  }
  return units.length === leafCount ? units : [];
}
