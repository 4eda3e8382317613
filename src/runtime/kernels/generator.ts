// Writes the statements that compute an expression for one `row` of a batch whose vectors have a given layout.
import { TRUE } from '../../core/code.js';
// What has no inline form is a call into the exact tier, made once per entry if it depends on one dictionary.

import { arena } from '../../columnar/allocator.js';
import { equalBytes } from '../../columnar/bytes.js';
import { baseOf, indexesOf, isDictionary, type Vector } from '../../columnar/vector.js';
import type { Code } from '../../core/code.js';
import { FALSE, integer, joined, js } from '../../core/code.js';
import { DATE, type DataType, isFloating, isNumberLike, isText } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { type Emitter, type MaybeNull, type Operand, textArguments } from '../../functions/code.js';
import { boundCall, overloadOf } from '../../logical/evaluate.js';
import type { Call, Expr, Literal } from '../../logical/expression.js';

import { bitmapOf } from '../hashing/key-filter.js';
import { DAY_SLOTS, isSmallDictionary, type Memo, memoOf, type NarrowEvaluator } from './memos.js';
import { quotientShortcutOf } from './narrow-quotients.js';

export type Generated = MaybeNull;

/** Gives one of a loop's arguments for a batch. */
export type Argument = (columns: readonly Vector[]) => unknown;

const BAIL = js`return -1;`;
const MAX_INLINE_LIST = 8;
const MAX_INLINE_BRANCHES = 64;
const EMPTY_TEXT = new Uint8Array(0);

/** Vectors of one layout can share a loop. */
export function layoutOf(vector: Vector): string {
  const base = baseOf(vector);
  const kind = base.form !== 'text' || !isDictionary(vector) ? 'i' : isSmallDictionary(vector) ? 's' : 'd';
  const index = vector.form === 'indexed' ? kind + vector.rows.BYTES_PER_ELEMENT : '';
  return `${index}${base.form === 'number' ? base.values.BYTES_PER_ELEMENT : base.form}${base.nulls ? '?' : ''}`;
}

export function toNarrow(value: Value): number | boolean | null | undefined {
  if (typeof value !== 'bigint') return value as number | boolean | null;
  return Number.isSafeInteger(Number(value)) ? Number(value) : undefined;
}

const anyNull = (flags: readonly Code[]) => {
  const possible = flags.filter((flag) => flag !== FALSE);
  return possible.length === 0 ? FALSE : js`(${joined(possible, js` || `)})`;
};

export class Generator implements Emitter {
  /** Arrays are passed one by one, since vectors that came in a message have other hidden classes than those made here. */
  readonly arguments: Argument[] = [];
  readonly memos: Memo[] = [];
  /** Runs once, before the loop. */
  readonly prologue: Code[] = [];
  statements: Code[] = [];
  readonly #arrays = new Map<string, Code>();
  #nameCount = 0;

  constructor(
    private readonly positions: ReadonlyMap<number, number>,
    private readonly vectors: readonly Vector[],
    private readonly exact: (expr: Expr) => NarrowEvaluator,
  ) {}

  constant = (value: unknown): Code => this.#argument(() => value);
  local = (code: Code): Code => this.#variable(code);
  require = (condition: Code): void => void this.statements.push(js`if (!(${condition})) ${BAIL}`);

  #argument(argument: Argument): Code {
    const index = integer(this.arguments.push(argument) - 1);
    this.prologue.push(js`const k${index} = args[${index}];`);
    return js`k${index}`;
  }

  #array(position: number, part: 'rows' | 'nulls' | 'values' | 'offsets' | 'bytes'): Code {
    const key = `${position} ${part}`;
    const read = (vector: Vector) =>
      part === 'rows' ? indexesOf(vector) : (baseOf(vector) as unknown as Record<typeof part, unknown>)[part];
    if (!this.#arrays.has(key))
      this.#arrays.set(
        key,
        this.#argument((columns) => read(columns[position])),
      );
    return this.#arrays.get(key)!;
  }

  #variable(initial: Code): Code {
    const name = js`t${integer(this.#nameCount++)}`;
    this.statements.push(js`let ${name} = ${initial};`);
    return name;
  }

  /** Collects what `write` generates instead of adding it to the current block. */
  #block<T>(write: () => T): [statements: Code[], result: T] {
    const outer = this.statements;
    this.statements = [];
    const result = write();
    const inner = this.statements;
    this.statements = outer;
    return [inner, result];
  }

  /** Undefined when the expression is best left to the exact tier as a whole. */
  inline(expr: Expr): Generated | undefined {
    if (expr.kind === 'Literal') return this.#literal(expr);
    if (expr.kind === 'Column') return this.#column(this.positions.get(expr.id)!, expr.type);
    if (expr.kind !== 'Call') return undefined;
    const memo = memoOf(expr, this.positions, this.vectors, this.exact);
    if (memo) return this.#memoized(memo, expr.type);
    const [statements, result] = this.#block(() => this.#call(expr));
    if (result) for (const statement of statements) this.statements.push(statement);
    return result;
  }

  #operand(expr: Expr): Generated | undefined {
    const inline = this.inline(expr);
    if (inline || expr.kind !== 'Call' || !isNumberLike(expr.type)) return inline;
    const value = this.local(js`${this.constant(this.exact(expr))}(row)`);
    this.require(js`${value} !== undefined`);
    return { value, isNull: js`(${value} === null)` };
  }

  #literal({ value, type }: Literal): Generated | undefined {
    const isNull = value === null ? TRUE : FALSE;
    if (isText(type)) {
      const bytes = this.constant(typeof value === 'string' ? new TextEncoder().encode(value) : (value ?? EMPTY_TEXT));
      return { value: bytes, range: [js`0`, js`${bytes}.length`], isNull };
    }
    const narrow = isNumberLike(type) ? toNarrow(value ?? (type.kind === 'boolean' ? false : 0)) : undefined;
    return narrow === undefined ? undefined : { value: this.constant(narrow), isNull };
  }

  /** The place of `row` in the column's base. */
  #placeIn(position: number): Code {
    return this.vectors[position].form === 'indexed' ? this.local(js`${this.#array(position, 'rows')}[row]`) : js`row`;
  }

  #column(position: number, type: DataType): Generated | undefined {
    const base = baseOf(this.vectors[position]);
    if (base.form !== 'number' && base.form !== 'text') return undefined;
    const place = this.#placeIn(position);
    const isNull = base.nulls ? this.local(js`${this.#array(position, 'nulls')}[${place}] !== 0`) : FALSE;
    if (base.form === 'text') {
      const offsets = this.#array(position, 'offsets');
      return {
        value: this.#array(position, 'bytes'),
        range: [js`${offsets}[${place}]`, js`${offsets}[${place} + 1]`],
        isNull,
      };
    }
    const value = js`${this.#array(position, 'values')}[${place}]`;
    return { value: this.local(type.kind === 'boolean' ? js`${value} !== 0` : value), isNull };
  }

  #memoized(memo: Memo, type: DataType): Generated {
    const value = memo.kind === 'daily' ? this.#byDay(memo) : this.#byEntry(memo);
    if (type.kind !== 'boolean') this.require(js`${value} === ${value}`);
    return { value: type.kind === 'boolean' ? js`(${value} === 1)` : value, isNull: js`(${value} === Infinity)` };
  }

  #byEntry(memo: Memo): Code {
    this.memos.push(memo);
    const result = js`${this.#argument(() => memo.results)}[${this.#placeIn(memo.position)}]`;
    const value = this.#variable(result);
    if (memo.kind === 'lazy')
      this.statements.push(js`if (${value} !== ${value}) ${value} = ${result} = ${this.constant(memo)}.compute(row);`);
    return value;
  }

  /** A result is kept beside its day, until another day takes that slot. */
  #byDay(memo: Memo): Code {
    const { value: day } = this.#column(memo.position, DATE)!;
    const table = this.constant(arena.allocate(Float64Array, DAY_SLOTS * 2).fill(Number.NaN));
    const slot = this.local(js`(${day} & ${integer(DAY_SLOTS - 1)}) << 1`);
    this.statements.push(js`if (${table}[${slot}] !== ${day}) {
      ${table}[${slot} + 1] = ${this.constant(memo)}.compute(row);
      ${table}[${slot}] = ${day};
    }`);
    return this.local(js`${table}[${slot} + 1]`);
  }

  #call(call: Call): Generated | undefined {
    const shortcut = quotientShortcutOf(call);
    const exact = () => js`${this.constant(this.exact(call))}(row)`;
    if (shortcut)
      return this.#unlessNull(shortcut.inputs, call.type, (operands) => shortcut.emit(operands, this, exact));
    switch (call.name) {
      case 'and':
      case 'or':
        return this.#connective(call);
      case 'case':
      case 'coalesce':
        return this.#choice(call);
      case 'greatest':
      case 'least':
        return this.#extreme(call);
      case 'in':
        return this.#membership(call);
      case 'isnull':
      case 'isnotnull': {
        const tested = this.#operand(call.inputs[0]);
        return (
          tested && { value: call.name === 'isnull' ? js`(${tested.isNull})` : js`(!${tested.isNull})`, isNull: FALSE }
        );
      }
      default: {
        const { emit, emitWithNulls } = overloadOf(call);
        if (!emitWithNulls)
          return emit && this.#unlessNull(call.inputs, call.type, (operands) => emit(operands, this, boundCall(call)));
        const operands = call.inputs.map((input) => this.#operand(input));
        return operands.every((operand) => operand !== undefined)
          ? emitWithNulls(operands, this, boundCall(call))
          : undefined;
      }
    }
  }

  /** Variables for a result that is set in a nested block, and the statement that sets them. */
  #result(type: DataType): [result: Operand, assign: (from: Operand) => Code] {
    if (!isText(type)) {
      const value = this.#variable(type.kind === 'boolean' ? FALSE : js`0`);
      return [{ value }, (from) => js`${value} = ${from.value};`];
    }
    const [value, start, end] = [
      this.#variable(this.constant(EMPTY_TEXT)),
      this.#variable(js`0`),
      this.#variable(js`0`),
    ];
    return [
      { value, range: [start, end] },
      (from) => js`${value} = ${from.value}; ${start} = ${from.range![0]}; ${end} = ${from.range![1]};`,
    ];
  }

  #unlessNull(
    inputs: readonly Expr[],
    type: DataType,
    emit: (operands: Generated[]) => Code | Operand | undefined,
  ): Generated | undefined {
    const operands = inputs.map((input) => this.#operand(input));
    if (!operands.every((operand) => operand !== undefined)) return undefined;
    const [statements, computed] = this.#block(() => {
      const emitted = emit(operands);
      return !emitted || 'value' in emitted ? emitted : { value: this.local(emitted) };
    });
    if (!computed) return undefined;
    const isNull = anyNull(operands.map((operand) => operand.isNull));
    if (isNull === FALSE) {
      this.statements.push(...statements);
      return { ...computed, isNull };
    }
    const [result, assign] = this.#result(type);
    const flag = this.local(isNull);
    this.statements.push(js`if (!${flag}) { ${statements} ${assign(computed)} }`);
    return { ...result, isNull: flag };
  }

  /** NULL arguments are skipped, and NaN is the greatest double. */
  #extreme({ name, inputs, type }: Call): Generated | undefined {
    if (!isNumberLike(type) || inputs.length > MAX_INLINE_BRANCHES) return undefined;
    const operands = inputs.map((input) => this.#operand(input));
    if (!operands.every((operand) => operand !== undefined)) return undefined;
    const [best, isNull] = [this.#variable(operands[0].value), this.#variable(operands[0].isNull)];
    for (const operand of operands.slice(1)) {
      const [high, low] = name === 'greatest' ? [operand.value, best] : [best, operand.value];
      const isBetter = js`${isNull} || ${high} > ${low} || ${high} !== ${high}`;
      this.statements.push(
        js`if (!${operand.isNull} && (${isBetter})) { ${best} = ${operand.value}; ${isNull} = false; }`,
      );
    }
    return { value: best, isNull: operands.some((operand) => operand.isNull === FALSE) ? FALSE : isNull };
  }

  #membership({ inputs: [tested, ...list], type }: Call): Generated | undefined {
    const isPlain =
      list.length > 0 &&
      !isFloating(tested.type) &&
      list.every((item) => item.kind === 'Literal' && item.value !== null);
    if (!isPlain) return undefined;
    if (list.length > MAX_INLINE_LIST) {
      if (!isNumberLike(tested.type)) return undefined;
      const values = list.flatMap((item) => toNarrow((item as Literal).value) ?? []);
      return this.#unlessNull([tested], type, ([{ value }]) => this.#isAmong(value, values));
    }
    return this.#unlessNull([tested, ...list], type, ([value, ...items]) => {
      const equals = (item: Operand) =>
        value.range
          ? js`${this.constant(equalBytes)}(${textArguments(value)}, ${textArguments(item)})`
          : js`${value.value} === ${item.value}`;
      return joined(items.map(equals), js` || `);
    });
  }

  #isAmong(value: Code, values: readonly (number | boolean)[]): Code {
    const bitmap = typeof values[0] === 'number' ? bitmapOf(Float64Array.from(values as number[])) : undefined;
    if (!bitmap || bitmap.isFolded) return js`${this.constant(new Set(values))}.has(${value})`;
    const offset = this.local(js`${value} - ${this.constant(bitmap.min)}`);
    return js`${offset} >= 0 && ${offset} <= ${this.constant(bitmap.max - bitmap.min)} &&
      ((${this.constant(bitmap.bits)}[${offset} >>> 5] >> ${offset}) & 1) === 1`;
  }

  /** Runs `write` in a block that the statement it is given leaves. */
  #breakable(write: (leave: Code) => boolean): boolean {
    const label = js`block${integer(this.#nameCount++)}`;
    const [statements, isComplete] = this.#block(() => write(js`break ${label};`));
    this.statements.push(js`${label}: { ${statements} }`);
    return isComplete;
  }

  #connective({ name, inputs }: Call): Generated | undefined {
    if (inputs.length > MAX_INLINE_BRANCHES) return undefined;
    const [decisive, neutral] = name === 'or' ? [TRUE, FALSE] : [FALSE, TRUE];
    const [value, isNull] = [this.#variable(neutral), this.#variable(FALSE)];
    let mayBeNull = false;
    const isComplete = this.#breakable((leave) =>
      inputs.every((input) => {
        const operand = this.#operand(input);
        if (!operand) return false;
        mayBeNull ||= operand.isNull !== FALSE;
        this.statements.push(js`if (${operand.isNull}) ${isNull} = true;
        else if (${operand.value} === ${decisive}) { ${value} = ${decisive}; ${isNull} = false; ${leave} }`);
        return true;
      }),
    );
    return isComplete ? { value, isNull: mayBeNull ? isNull : FALSE } : undefined;
  }

  #choice({ name, inputs, type }: Call): Generated | undefined {
    if (inputs.length > MAX_INLINE_BRANCHES || !(isNumberLike(type) || isText(type))) return undefined;
    const [result, assign] = this.#result(type);
    const isNull = this.#variable(TRUE);
    const isComplete = this.#breakable((leave) => {
      for (let i = 0; i < inputs.length; i++) {
        const test =
          name === 'case' && i + 1 < inputs.length ? this.#operand(inputs[i++]) : { value: TRUE, isNull: FALSE };
        const [statements, chosen] = this.#block(() => this.#operand(inputs[i]));
        if (!test || !chosen) return false;
        this.statements.push(js`if (!${test.isNull} && ${test.value}) {
          ${statements}
          if (!${chosen.isNull}) { ${assign(chosen)} ${isNull} = false; ${leave} }
          ${name === 'case' ? leave : js``}
        }`);
      }
      return true;
    });
    return isComplete ? { ...result, isNull } : undefined;
  }
}
