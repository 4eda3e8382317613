// The current date and time, which stand still during a statement.
import { STRING, TIMESTAMP_NTZ } from '../../core/types.js';
import { defineMacro } from '../definition.js';

export const currentTimestamp = defineMacro({
  name: 'current_timestamp',
  aliases: ['now'],
  doc: 'The time at which the statement began.',
  arity: [0, 0],
  expand: (_args, _build, site) => site!.now(),
  examples: { 'now() = current_timestamp()': 'true' },
});

export const currentDate = defineMacro({
  name: 'current_date',
  aliases: ['curdate'],
  doc: "The date on which the statement began, in the session's time zone.",
  arity: [0, 0],
  display: () => 'current_date()',
  expand: (_args, _build, site) => site!.today(),
  examples: { 'current_date() = cast(now() AS DATE)': 'true' },
});

export const localTimestamp = defineMacro({
  name: 'localtimestamp',
  doc: "The time at which the statement began, as the session's clocks show it.",
  arity: [0, 0],
  expand: (_args, { cast }, site) => cast(site!.now(), TIMESTAMP_NTZ),
  examples: { 'localtimestamp() = cast(now() AS TIMESTAMP_NTZ)': 'true' },
});

export const currentTimezone = defineMacro({
  name: 'current_timezone',
  doc: "The session's time zone.",
  arity: [0, 0],
  expand: (_args, { literal }, site) => literal(site!.zone(), STRING),
  examples: { 'current_timezone()': 'UTC' },
});
