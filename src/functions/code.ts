// What a function needs to write inline code for a generated loop.

import { viewOfText } from '../columnar/text-builder.js';
import type { Code } from '../core/code.js';
import { integer, joined, js } from '../core/code.js';

/**
 * A value in a generated loop. Number-like types are JavaScript numbers (safe integers, for those that are bigints in
 * the exact tier) or booleans. For text, `value` is a DataView and `range` its start and end.
 */
export type Operand = Readonly<{
  value: Code;
  range?: readonly [start: Code, end: Code];
  /** The TextBuilder whose whole content it is. At the root of a loop, that builder then writes the result in place. */
  builder?: Code;
  /** Gives code that is true if the text of the whole batch is known to be ASCII. */
  isAscii?(): Code;
}>;

/** `isNull` is the very object FALSE when the value cannot be NULL. */
export type MaybeNull = Operand & Readonly<{ isNull: Code }>;

export interface Emitter {
  /** Passes a value or a helper function to the kernel as an argument. */
  constant(value: unknown): Code;
  /** Computes `code` once per row and names it. */
  local(code: Code): Code;
  /** Unless `condition` holds, the row is left to a slower path, which gives the exact answer or the error. */
  require(condition: Code): void;
  /** Where `condition` holds, the call gives NULL and the rest of its code is skipped. Only `emit` may use it. */
  nullIf(condition: Code): void;
  /** A TextBuilder that is this call's own. The call appends its text to what may be there, and returns `textIn` it. */
  textBuilder(): Code;
  /** Adds a statement that runs for its effect. */
  run(statement: Code): void;
}

export const textArguments = ({ value, range }: Operand) => js`${value}, ${range![0]}, ${range![1]}`;

/** The arguments of a helper: three for text, which are a view, a start and an end, and one for anything else. */
const argumentList = (args: readonly (Operand | Code)[]) =>
  joined(
    args.map((arg) => (!('value' in arg) ? arg : arg.range ? textArguments(arg) : arg.value)),
    js`, `,
  );

export const emitCall = (emitter: Emitter, helper: unknown, ...args: (Operand | Code)[]) =>
  js`${emitter.constant(helper)}(${argumentList(args)})`;

/** An `emit` that passes the operands to a helper. */
export const calling = (helper: unknown) => (operands: readonly Operand[], emitter: Emitter) =>
  emitCall(emitter, helper, ...operands);

/** The text that a helper writes to the TextBuilder in its first argument. It returns false to leave the row. */
export function emitWritten(emitter: Emitter, helper: unknown, ...args: (Operand | Code)[]): Operand {
  const builder = emitter.textBuilder();
  emitter.require(js`${emitCall(emitter, helper, builder, ...args)} !== false`);
  return textIn(builder, emitter);
}

export function emitConstantText(text: string | Uint8Array, { constant }: Emitter): Operand {
  const view = viewOfText(text);
  return { value: constant(view), range: [js`0`, constant(view.byteLength)] };
}

export const textIn = (builder: Code, { local }: Emitter): Operand => ({
  value: local(js`${builder}.view`),
  range: [js`${builder}.start`, local(js`${builder}.size`)],
  builder,
});

/** An `emit` that passes the operands to a helper of `emitWritten`. */
export const writing = (helper: unknown) => (operands: readonly Operand[], emitter: Emitter) =>
  emitWritten(emitter, helper, ...operands);

/** `onAscii` where the text is known to be ASCII, in which characters are bytes, and otherwise `onAny`. */
export const byAscii = (text: Operand, onAscii: Code, onAny: Code) =>
  text.isAscii ? js`(${text.isAscii()} ? ${onAscii} : ${onAny})` : onAny;

export function safeInteger(code: Code, emitter: Emitter, exclusiveBound = 2 ** 53): Code {
  const value = emitter.local(code);
  emitter.require(js`Math.abs(${value}) < ${integer(Math.min(exclusiveBound, 2 ** 53))}`);
  return value;
}
