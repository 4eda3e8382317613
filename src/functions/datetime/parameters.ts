// Parameter types that the date and time functions share.
import { type TimeZone, UTC } from '../../core/time-zone.js';
import { type DataType, INT, TIMESTAMP, TIMESTAMP_NTZ } from '../../core/types.js';
import { typeClass } from '../coercion.js';

/** A type to which nothing is cast. */
export const exactly = (type: DataType, name = type.kind.toUpperCase()) =>
  typeClass(name, ({ kind }) => kind === type.kind);
/** A type to which only NULL is cast. */
export const exactlyOrNull = (type: DataType, name = type.kind.toUpperCase()) =>
  typeClass(name, ({ kind }) => kind === type.kind, type);

export const ANY_TIMESTAMP = [TIMESTAMP, TIMESTAMP_NTZ] as const;
export const isDayCount = ({ kind }: DataType) => kind === 'int' || kind === 'smallint' || kind === 'tinyint';
export const DAY_COUNT = typeClass('INT', isDayCount, INT, true);

/** The zone whose clocks show a value of this type. */
export const clockOf = (type: DataType, sessionZone: TimeZone) => (type.kind === 'timestamp' ? sessionZone : UTC);
