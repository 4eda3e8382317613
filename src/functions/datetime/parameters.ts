// Parameter types that the date and time functions share.
import { type TimeZone, UTC } from '../../core/time-zone.js';
import { type DataType, INT, TIMESTAMP, TIMESTAMP_NTZ } from '../../core/types.js';
import { typeClass } from '../coercion.js';
import { fitsInt } from '../parameters.js';

export const ANY_TIMESTAMP = [TIMESTAMP, TIMESTAMP_NTZ] as const;

export const DAY_COUNT = typeClass('INT', fitsInt, INT, true);

/** The zone whose clocks show a value of this type. */
export const clockOf = (type: DataType, sessionZone: TimeZone) => (type.kind === 'timestamp' ? sessionZone : UTC);
