// The functions of regular expressions on UTF-8 bytes. A row that the matcher cannot decide is left to the exact tier.

import { newOffsets } from '../../columnar/lists.js';
import { nullsOf, rowsInBase, viewOf } from '../../columnar/select.js';
import { TextBuilder, viewOfText } from '../../columnar/text-builder.js';
import { repeated, vectorOf } from '../../columnar/values.js';
import type { ListVector, TextVector } from '../../columnar/vector.js';
import { baseOf, listVector } from '../../columnar/vector.js';
import type { Code } from '../../core/code.js';
import { integer, js } from '../../core/code.js';
import type { MapType } from '../../core/types.js';
import { INT, STRING } from '../../core/types.js';
import type { Emitter, Operand } from '../code.js';
import { textArguments } from '../code.js';
import { elementsAt } from '../collection/searches.js';
import { checkedMaps, entryLists } from '../collection/sets.js';
import type { Argument, VectorImplementation } from '../definition.js';
import { orNull } from '../operators/try.js';
import type { ByteMatcher } from './java-pattern/byte-matcher.js';
import { UNDECIDED } from './java-pattern/byte-matcher.js';
import { endOfPart } from './parts.js';
import { patternOf } from './pattern.js';

/** The pattern of a constant argument, if it is valid. */
export const constantPattern = ({ constant }: Argument) =>
  typeof constant === 'string' ? (orNull(patternOf)(constant) ?? undefined) : undefined;

/** Finds the first match, and gives the code of whether there is one. */
export function emitFind(matcher: Code, text: Operand, emitter: Emitter): Code {
  const outcome = emitter.local(js`${matcher}.find(${textArguments(text)}, ${text.range![0]})`);
  emitter.require(js`${outcome} !== ${integer(UNDECIDED)}`);
  return js`${outcome} >= 0`;
}

/** A group of the first match. It is empty if there is no match, or the group took no part. */
export function emitGroup(matcher: ByteMatcher, index: number, text: Operand, emitter: Emitter): Operand {
  const isFound = emitFind(emitter.constant(matcher), text, emitter);
  const bounds = emitter.constant(matcher.bounds);
  const boundAt = (place: number) => emitter.local(js`${isFound} ? Math.max(${bounds}[${integer(place)}], 0) : 0`);
  return { value: text.value, range: [boundAt(index * 2), boundAt(index * 2 + 1)] };
}

/** Gives -1 for a row that is left. */
export function countMatches(matcher: ByteMatcher, text: DataView, start: number, end: number): number {
  let count = 0;
  let outcome = matcher.find(text, start, end, start);
  for (; outcome >= 0; outcome = matcher.next(text, start, end)) count++;
  return outcome === UNDECIDED ? -1 : count;
}

function writeGroup(out: TextBuilder, text: DataView, bounds: Int32Array, index: number): void {
  if (bounds[index * 2] >= 0) out.append(text, bounds[index * 2], bounds[index * 2 + 1]);
}

/** A replacement is text, and the numbers of groups. */
export function writeReplacedMatches(
  out: TextBuilder,
  matcher: ByteMatcher,
  replacement: readonly (DataView | number)[],
  text: DataView,
  start: number,
  end: number,
): boolean {
  const { bounds } = matcher;
  let at = start;
  let outcome = matcher.find(text, start, end, start);
  for (; outcome >= 0; outcome = matcher.next(text, start, end)) {
    out.append(text, at, bounds[0]);
    for (let i = 0; i < replacement.length; i++) {
      const part = replacement[i];
      if (typeof part === 'number') writeGroup(out, text, bounds, part);
      else out.append(part, 0, part.byteLength);
    }
    at = outcome;
  }
  out.append(text, at, end);
  return outcome !== UNDECIDED;
}

/** Writes the strings that one text gives, and ends each. It returns false to leave the row. */
type ListWriter = (out: TextBuilder, text: DataView, start: number, end: number) => boolean;

const listsBy =
  (write: ListWriter): VectorImplementation =>
  ([vector], rowCount, context) => {
    const { bytes, offsets } = baseOf(vector) as TextVector;
    const view = viewOf(bytes);
    const rows = rowsInBase(vector);
    const nulls = nullsOf(vector);
    const out = new TextBuilder(context, rowCount * 4);
    const listOffsets = newOffsets(rowCount);
    for (let row = 0; row < rowCount; row++) {
      if (!nulls?.[row] && !write(out, view, offsets[rows[row]], offsets[rows[row] + 1])) context.leave(row);
      listOffsets[row + 1] = out.length;
    }
    return listVector(listOffsets, out.finish(), nulls);
  };

export const allGroups = (matcher: ByteMatcher, index: number) =>
  listsBy((out, text, start, end) => {
    let outcome = matcher.find(text, start, end, start);
    for (; outcome >= 0; outcome = matcher.next(text, start, end)) {
      writeGroup(out, text, matcher.bounds, index);
      out.endValue();
    }
    return outcome !== UNDECIDED;
  });

export function splitAtText(separator: string, limit: number): VectorImplementation {
  const view = viewOfText(separator);
  const length = view.byteLength;
  return listsBy((out, text, start, end) => {
    for (let at = start, count = 1; at <= end; count++) {
      const next = count === limit ? end : endOfPart(text, at, end, view, 0, length);
      out.append(text, at, next);
      out.endValue();
      at = next + length;
    }
    return true;
  });
}

export const splitAtMatches = (matcher: ByteMatcher, limit: number) =>
  listsBy((out, text, start, end) => {
    let at = start;
    let outcome = matcher.find(text, start, end, start);
    for (let count = 1; outcome >= 0 && count !== limit; outcome = matcher.next(text, start, end)) {
      if (outcome === start) continue;
      out.append(text, at, matcher.bounds[0]);
      out.endValue();
      at = outcome;
      count++;
    }
    out.append(text, at, end);
    out.endValue();
    return outcome !== UNDECIDED;
  });

/** `str_to_map`, with plain texts between its entries and between each key and its value. */
export function splitMaps(between: string, within: string, type: MapType): VectorImplementation {
  const splitEntries = splitAtText(between, -1);
  const splitPairs = splitAtText(within, 2);
  const partAt = elementsAt(STRING, { countsFromOne: false, failsOutside: false });
  return (args, rowCount, context) => {
    const entries = splitEntries(args, rowCount, context) as ListVector;
    const { length } = entries.elements;
    const pairs = splitPairs([entries.elements], length, context)!;
    const partsAt = (index: number) => partAt([pairs, repeated(vectorOf([index], INT), length)], length, context)!;
    return checkedMaps(entryLists(entries, partsAt(0), partsAt(1)), type, context);
  };
}
