// Matches by Java's own rules, for the patterns that the faster engines would treat otherwise. A pattern becomes a list
// of instructions. The ways not yet tried wait in an array, so a long text costs no call frames.

import { someNode } from '../../../core/tree.js';
import { type CharacterSet, includes } from './character-set.js';
import { type CaseMode, folded } from './letter-case.js';
import { lengthsOf, type ParsedPattern, type PatternNode, type Repeat } from './syntax.js';

/** `counter` is the register with the number of rounds. The next one has the place where the last round began. */
type Loop = { op: 'loop'; repeat: Repeat; counter: number; exit: number; remembersFailures: boolean };

/** The instructions that match in at most one way. */
type Test =
  | { op: 'atomic'; program: Program }
  | { op: 'look'; program: Program; isNegated: boolean; behindUnits?: number }
  | { op: 'reference'; group: number; caseMode: CaseMode }
  | { op: 'anchor'; test: RegExp }
  | { op: 'previousEnd' };

type Instruction =
  | { op: 'character'; set: CharacterSet }
  /** Goes on with the next instruction, and comes back to `other` if that fails. */
  | { op: 'fork'; other: number }
  | { op: 'jump'; to: number }
  | { op: 'open'; register: number }
  | { op: 'close'; register: number; group: number }
  | { op: 'enter' | 'round'; counter: number }
  | Loop
  | Test;

type Program = readonly Instruction[];

const FAILED = -1;
const UNSET = -1;

const unitsOf = (point: number) => (point > 0xffff ? 2 : 1);

/** Whether Java takes the node to have one way of matching. */
const isRigid = (root: PatternNode): boolean =>
  root.kind === 'Look' ||
  (root.kind !== 'Choice' && (root.kind !== 'Repeat' || root.min === root.max) && root.inputs.every(isRigid));

export class Backtracker {
  /** The start and the end of each group come first. */
  #registerCount: number;
  readonly #groupCount: number;
  readonly #program: Program;
  #text = '';
  #previousEnd = 0;
  #registers = new Int32Array(0);
  /** The loops and places at which another round has been tried in vain. Without it, `(a*)*b` would take for ever. */
  readonly #failures = new Set<number>();

  constructor({ root, groupCount }: ParsedPattern) {
    this.#groupCount = groupCount;
    this.#registerCount = (groupCount + 1) * 2;
    this.#program = this.#compiled(root, !someNode(root, ({ kind }) => kind === 'Reference'));
  }

  /** The start and the end of each group in the first match, with -1 for a group that took no part. */
  find(text: string, from: number, previousEnd: number): Int32Array | undefined {
    this.#text = text;
    this.#previousEnd = previousEnd;
    this.#registers = new Int32Array(this.#registerCount).fill(UNSET);
    this.#failures.clear();
    for (let start = from; start <= text.length; start += unitsOf(text.codePointAt(start) ?? 0)) {
      const end = this.#run(this.#program, start);
      if (end === FAILED) continue;
      this.#registers.set([start, end]);
      return this.#registers;
    }
    return undefined;
  }

  #compiled(node: PatternNode, isOutermost = false): Program {
    const program: Instruction[] = [];
    this.#emit(node, program, isOutermost);
    return program;
  }

  /** `isOutermost` says that what follows the node depends only on the place, and not on counts or groups. */
  #emit(node: PatternNode, program: Instruction[], isOutermost: boolean): void {
    const [input] = node.inputs;
    switch (node.kind) {
      case 'Character':
        program.push({ op: 'character', set: node.set });
        break;
      case 'Sequence':
        for (const part of node.inputs) this.#emit(part, program, isOutermost);
        break;
      case 'Choice':
        this.#emitChoice(node.inputs, program, isOutermost);
        break;
      case 'Group': {
        const register = this.#registerCount++;
        program.push({ op: 'open', register });
        this.#emit(input, program, isOutermost);
        program.push({ op: 'close', register, group: node.number });
        break;
      }
      case 'Repeat':
        this.#emitLoop(node, program, isOutermost);
        break;
      case 'Atomic':
        program.push({ op: 'atomic', program: this.#compiled(input) });
        break;
      case 'Look': {
        const behindUnits = node.isBehind ? lengthsOf(input).max * 2 : undefined;
        program.push({ op: 'look', program: this.#compiled(input), isNegated: node.isNegated, behindUnits });
        break;
      }
      case 'Reference':
        program.push({ op: 'reference', group: node.number, caseMode: node.caseMode });
        break;
      case 'Anchor':
        program.push({ op: 'anchor', test: new RegExp(node.native, 'uy') });
        break;
      case 'PreviousEnd':
        program.push({ op: 'previousEnd' });
    }
  }

  #emitChoice(branches: readonly PatternNode[], program: Instruction[], isOutermost: boolean): void {
    const leave: Instruction = { op: 'jump', to: 0 };
    for (const branch of branches.slice(0, -1)) {
      const fork: Instruction = { op: 'fork', other: 0 };
      program.push(fork);
      this.#emit(branch, program, isOutermost);
      fork.other = program.push(leave);
    }
    this.#emit(branches.at(-1)!, program, isOutermost);
    leave.to = program.length;
  }

  #emitLoop(repeat: Repeat, program: Instruction[], isOutermost: boolean): void {
    const [body] = repeat.inputs;
    const counter = this.#registerCount;
    this.#registerCount += 2;
    const remembersFailures = isOutermost && !Number.isFinite(repeat.max) && !isRigid(body);
    const loop: Loop = { op: 'loop', repeat, counter, exit: 0, remembersFailures };
    const head = program.push({ op: 'enter', counter });
    program.push(loop, { op: 'round', counter });
    this.#emit(body, program, isOutermost && repeat.max <= 1);
    loop.exit = program.push({ op: 'jump', to: head });
  }

  /**
   * Gives the end of the first way in which `program` matches, or of the first that ends at `requiredEnd`.
   * As in Java, what a part that has matched by itself has captured stays, even if the match goes another way later.
   */
  #run(program: Program, start: number, requiredEnd?: number): number {
    const text = this.#text;
    const registers = this.#registers;
    // Pairs of an instruction and a place to try, or of a register's complement and the value to put back into it.
    const trail: number[] = [];
    const assign = (register: number, value: number) => {
      trail.push(~register, registers[register]);
      registers[register] = value;
    };
    let at = start;
    let next = 0;
    for (;;) {
      const instruction = program[next++];
      switch (instruction?.op) {
        case undefined:
          if (requiredEnd === undefined || at === requiredEnd) return at;
          at = FAILED;
          break;
        case 'character': {
          const point = text.codePointAt(at);
          at = point !== undefined && includes(instruction.set, point) ? at + unitsOf(point) : FAILED;
          break;
        }
        case 'fork':
          trail.push(instruction.other, at);
          break;
        case 'jump':
          next = instruction.to;
          break;
        case 'open':
          assign(instruction.register, at);
          break;
        case 'close':
          assign(instruction.group * 2, registers[instruction.register]);
          assign(instruction.group * 2 + 1, at);
          break;
        case 'enter':
          assign(instruction.counter, 0);
          break;
        case 'round':
          assign(instruction.counter, registers[instruction.counter] + 1);
          assign(instruction.counter + 1, at);
          break;
        case 'loop':
          next = this.#afterLoopHead(instruction, next, at, trail);
          break;
        default:
          at = this.#test(instruction, at);
      }
      while (at === FAILED) {
        if (trail.length === 0) return FAILED;
        const value = trail.pop()!;
        next = trail.pop()!;
        if (next < 0) registers[~next] = value;
        else at = value;
      }
    }
  }

  /** Chooses between another round and the exit, and leaves the other on the trail. */
  #afterLoopHead(
    { repeat, counter, exit, remembersFailures }: Loop,
    round: number,
    at: number,
    trail: number[],
  ): number {
    const count = this.#registers[counter];
    const wasEmpty = count > 0 && this.#registers[counter + 1] === at;
    if (wasEmpty || count >= repeat.max) return exit;
    if (count < repeat.min) return round;
    if (remembersFailures && !repeat.isLazy) {
      const key = at * this.#registerCount + counter;
      if (this.#failures.has(key)) return exit;
      this.#failures.add(key);
    }
    trail.push(repeat.isLazy ? round : exit, at);
    return repeat.isLazy ? exit : round;
  }

  #test(instruction: Test, at: number): number {
    switch (instruction.op) {
      case 'atomic':
        return this.#run(instruction.program, at);
      case 'look':
        return this.#looks(instruction.program, at, instruction.behindUnits) === instruction.isNegated ? FAILED : at;
      case 'reference':
        return this.#repeatsGroup(instruction.group, instruction.caseMode, at);
      case 'anchor':
        instruction.test.lastIndex = at;
        return instruction.test.test(this.#text) ? at : FAILED;
      case 'previousEnd':
        return at === this.#previousEnd ? at : FAILED;
    }
  }

  /** Java looks behind by matching forward from ever earlier places. */
  #looks(program: Program, at: number, behindUnits: number | undefined): boolean {
    if (behindUnits === undefined) return this.#run(program, at) !== FAILED;
    for (let start = at; start >= Math.max(0, at - behindUnits); start--) {
      const isInsidePair = unitsOf(this.#text.codePointAt(start - 1) ?? 0) === 2;
      if (!isInsidePair && this.#run(program, start, at) !== FAILED) return true;
    }
    return false;
  }

  #repeatsGroup(group: number, caseMode: CaseMode, at: number): number {
    if (group > this.#groupCount || this.#registers[group * 2] === UNSET) return FAILED;
    let end = at;
    for (const character of this.#text.slice(this.#registers[group * 2], this.#registers[group * 2 + 1])) {
      const point = this.#text.codePointAt(end);
      if (point === undefined || folded(point, caseMode) !== folded(character.codePointAt(0)!, caseMode)) return FAILED;
      end += unitsOf(point);
    }
    return end;
  }
}
