// The current date and time, which stand still during a statement.
import { defineMacro } from '../definition.js';

export const currentTimestamp = defineMacro({
  name: 'current_timestamp',
  aliases: ['now'],
  doc: 'The time at which the statement began.',
  arity: [0, 0],
  expand: (_args, _build, occasion) => occasion!.now(),
  examples: { 'now() = current_timestamp()': 'true' },
});

export const currentDate = defineMacro({
  name: 'current_date',
  aliases: ['curdate'],
  doc: "The date on which the statement began, in the session's time zone.",
  arity: [0, 0],
  display: () => 'current_date()',
  expand: (_args, _build, occasion) => occasion!.today(),
  examples: { 'current_date() = cast(now() AS DATE)': 'true' },
});
