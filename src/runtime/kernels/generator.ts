// Writes the statements that compute a node for one `row`, from leaves: nodes whose values the loop gets as vectors.

import { isAscii } from 'node:buffer';
import type { Room } from '../../columnar/room.js';
import { viewOf } from '../../columnar/select.js';
import { TextBuilder } from '../../columnar/text-builder.js';
import type { NumberVector, TextVector, Vector, WideVector } from '../../columnar/vector.js';
import { baseOf, indexesOf, limbsOf } from '../../columnar/vector.js';
import { narrowValue } from '../../columnar/wide-numbers.js';
import type { Code } from '../../core/code.js';
import { FALSE, integer, joined, js, TRUE } from '../../core/code.js';
import type { DataType } from '../../core/types.js';
import { isText } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import type { Emitter, MaybeNull, Operand } from '../../functions/code.js';
import { emitCall, emitConstantText } from '../../functions/code.js';
import type { Literal } from '../../logical/expression.js';
import type { Node } from './graph.js';
import type { InlineForm } from './inline-forms.js';

/** Gives one of a loop's arguments for the vectors of the leaves. */
export type Argument = (leaves: readonly Vector[], room: Room) => unknown;

/** The loop gives up when it has left many rows, since the slower path had better take them all. */
const LEAVE_ROW = js`{ if (left.add(row)) continue rows; return -1; }`;
/** Checking all of a base for ASCII pays if at least one of this many entries is read. */
const ENTRIES_PER_ASCII_ROW = 8;
const EMPTY_TEXT = new DataView(new ArrayBuffer(0));
const ROW_TEXT_BYTES = 256;

/** Undefined for a value that the narrow lane cannot hold. */
export function toNarrow(value: Value): number | boolean | null | undefined {
  if (typeof value !== 'bigint') return value as number | boolean | null;
  return Number.isSafeInteger(Number(value)) ? Number(value) : undefined;
}

function anyOf(flags: readonly Code[]): Code {
  const possible = flags.filter((flag) => flag !== FALSE);
  return possible.length === 0 ? FALSE : js`(${joined(possible, js` || `)})`;
}

const PARTS = {
  isAscii: (vector: Vector) => isKnownAscii(vector),
  rows: indexesOf,
  nulls: (vector: Vector) => baseOf(vector).nulls,
  values: (vector: Vector) => (baseOf(vector) as NumberVector).values,
  limbs: (vector: Vector) => limbsOf(baseOf(vector) as WideVector),
  offsets: (vector: Vector) => (baseOf(vector) as TextVector).offsets,
  view: (vector: Vector) => viewOf((baseOf(vector) as TextVector).bytes),
};

function isKnownAscii(vector: Vector): boolean {
  const { bytes, offsets, length } = baseOf(vector) as TextVector;
  return length <= vector.length * ENTRIES_PER_ASCII_ROW && isAscii(bytes.subarray(offsets[0], offsets[length]));
}

export class LoopWriter implements Emitter {
  /** Arrays are passed one by one, since vectors that came in a message have other hidden classes than those made here. */
  readonly arguments: Argument[] = [];
  /** Runs once, before the loop. */
  readonly prologue: Code[] = [];
  statements: Code[] = [];
  /** The place of each TextBuilder among the arguments. */
  readonly builders = new Map<Code, number>();
  readonly #arrays = new Map<string, Code>();
  #nameCount = 0;
  /** How the call that is being written gives NULL. */
  #giveNull: (() => Code) | undefined;

  /** `formOf` gives the inline code of the nodes that are not leaves. */
  constructor(
    private readonly leaves: readonly Node[],
    private readonly vectors: readonly Vector[],
    private readonly formOf: ((node: Node) => InlineForm) | undefined,
  ) {}

  /** For finding out whether a call can be written. Its operands are stand-ins, and its code is never run. */
  static forTrial(): LoopWriter {
    return new LoopWriter([], [], undefined);
  }

  constant = (value: unknown): Code => this.#argument(() => value);
  run = (statement: Code): void => void this.statements.push(statement);
  require = (condition: Code): void => this.run(js`if (!(${condition})) ${LEAVE_ROW}`);
  nullIf = (condition: Code): void => this.run(js`if (${condition}) ${this.#giveNull!()}`);

  local = (initial: Code): Code => {
    const name = js`t${integer(this.#nameCount++)}`;
    this.run(js`let ${name} = ${initial};`);
    return name;
  };

  textBuilder = (): Code => {
    const builder = this.#argument((_, room) => new TextBuilder(room, 0, ROW_TEXT_BYTES));
    this.builders.set(builder, this.arguments.length - 1);
    this.run(js`${builder}.size = ${builder}.start;`);
    return builder;
  };

  #argument(argument: Argument): Code {
    const index = integer(this.arguments.push(argument) - 1);
    this.prologue.push(js`const k${index} = args[${index}];`);
    return js`k${index}`;
  }

  #array(position: number, part: keyof typeof PARTS): Code {
    const key = `${position} ${part}`;
    const array = this.#arrays.get(key) ?? this.#argument((leaves) => PARTS[part](leaves[position]));
    this.#arrays.set(key, array);
    return array;
  }

  /** Collects what `write` generates instead of adding it to the current block. */
  block<T>(write: () => T): { statements: Code[]; result: T } {
    const outer = this.statements;
    this.statements = [];
    const result = write();
    const { statements } = this;
    this.statements = outer;
    return { statements, result };
  }

  /** Runs `write` in a block that the statement it is given leaves. */
  breakable(write: (leave: Code) => void): void {
    const label = js`block${integer(this.#nameCount++)}`;
    const { statements } = this.block(() => write(js`break ${label};`));
    this.run(js`${label}: { ${statements} }`);
  }

  /** Variables for a result that is set in a nested block, and the statement that sets them. */
  variables(type: DataType): { result: Operand; assign(from: Operand): Code } {
    if (!isText(type)) {
      const value = this.local(type.kind === 'boolean' ? FALSE : js`0`);
      return { result: { value }, assign: (from) => js`${value} = ${from.value};` };
    }
    const value = this.local(this.constant(EMPTY_TEXT));
    const start = this.local(js`0`);
    const end = this.local(js`0`);
    return {
      result: { value, range: [start, end] },
      assign: (from) => js`${value} = ${from.value}; ${start} = ${from.range![0]}; ${end} = ${from.range![1]};`,
    };
  }

  operand(node: Node): MaybeNull {
    const { expr } = node;
    if (!this.formOf) return { value: js`0`, range: isText(expr.type) ? [js`0`, js`0`] : undefined, isNull: TRUE };
    if (expr.kind === 'Literal') return this.#literal(expr);
    const position = this.leaves.indexOf(node);
    return position < 0 ? this.formOf(node).write(this)! : this.#leaf(position, expr.type);
  }

  #literal({ value, type }: Literal): MaybeNull {
    const isNull = value === null ? TRUE : FALSE;
    if (!isText(type))
      return { value: this.constant(toNarrow(value ?? (type.kind === 'boolean' ? false : 0))), isNull };
    return { ...emitConstantText((value ?? '') as string | Uint8Array, this), isNull };
  }

  #leaf(position: number, type: DataType): MaybeNull {
    const vector = this.vectors[position];
    const base = baseOf(vector);
    const place = vector.form === 'indexed' ? this.local(js`${this.#array(position, 'rows')}[row]`) : js`row`;
    const isNull = base.nulls ? this.local(js`${this.#array(position, 'nulls')}[${place}] !== 0`) : FALSE;
    if (base.form === 'text') {
      const offsets = this.#array(position, 'offsets');
      const range = [js`${offsets}[${place}]`, js`${offsets}[${place} + 1]`] as const;
      return { value: this.#array(position, 'view'), range, isNull, isAscii: () => this.#array(position, 'isAscii') };
    }
    if (base.form === 'wide') {
      const value = this.local(emitCall(this, narrowValue, this.#array(position, 'limbs'), js`${place} * 4`));
      this.require(js`${isNull} || ${value} === ${value}`);
      return { value, isNull };
    }
    const value = js`${this.#array(position, 'values')}[${place}]`;
    return { value: this.local(type.kind === 'boolean' ? js`${value} !== 0` : value), isNull };
  }

  /** The result of `emit`, whose code runs only if none of the inputs is NULL. */
  unlessNull(
    inputs: readonly Node[],
    type: DataType,
    emit: (operands: MaybeNull[], emitter: Emitter) => Code | Operand | undefined,
  ): MaybeNull | undefined {
    const operands: MaybeNull[] = [];
    for (const input of inputs) operands.push(this.operand(input));
    const label = js`call${integer(this.#nameCount++)}`;
    const flag = js`${label}IsNull`;
    let givesNull = false;
    this.#giveNull = () => {
      givesNull = true;
      return js`{ ${flag} = true; break ${label}; }`;
    };
    const { statements, result: computed } = this.block(() => {
      const emitted = emit(operands, this);
      return !emitted || 'value' in emitted ? emitted : { value: this.local(emitted) };
    });
    if (!computed) return undefined;
    const isNull = anyOf(operands.map((operand) => operand.isNull));
    if (isNull === FALSE && !givesNull) {
      this.statements.push(...statements);
      return { ...computed, isNull };
    }
    const { result, assign } = this.variables(type);
    this.run(js`let ${flag} = ${isNull}; ${label}: if (!${flag}) { ${statements} ${assign(computed)} }`);
    return { ...computed, ...result, isNull: flag };
  }
}
