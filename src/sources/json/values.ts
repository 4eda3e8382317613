// From parsed JSON to values of a column's type.

import { type Json, JsonNumber } from '../../core/json-reader.js';
import { type DataType, type Field, isNumeric } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import type { Options } from '../../logical/syntax.js';
import { notValid, textParser } from '../text/value-parsers.js';
import { membersOf, printJson } from './parse.js';

export type JsonReader = (json: Json) => Value;
/** Hears of a value that does not fit its type, and so becomes NULL. */
type OnInvalid = (reason: string) => void;

/** A name that differs in case matches too, unless another field of the schema has it. */
export function memberFinder({ name }: Field, siblings: readonly Field[]): (members: Map<string, Json>) => Json {
  const folded = name.toLowerCase();
  const hasTwin = siblings.some((other) => other.name !== name && other.name.toLowerCase() === folded);
  return (members) => {
    const exact = members.get(name);
    if (exact !== undefined || hasTwin) return exact ?? null;
    for (const [other, value] of members)
      if (other.length === name.length && other.toLowerCase() === folded) return value;
    return null;
  };
}

/** Gives undefined for JSON of the wrong kind. */
function attemptOf(type: DataType, options: Options, onInvalid: OnInvalid): (json: Json) => Value | undefined {
  const nested = (child: DataType) => jsonReader(child, options, onInvalid);
  switch (type.kind) {
    case 'string':
      return (json) => (typeof json === 'string' ? json : printJson(json));
    case 'binary':
      return (json) =>
        typeof json === 'string' && /^[\w+/-]*=*$/.test(json) ? Buffer.from(json, 'base64') : undefined;
    case 'array': {
      const element = nested(type.element);
      return (json) => (Array.isArray(json) ? json.map(element) : undefined);
    }
    case 'map': {
      const [key, value] = [nested(type.key), nested(type.value)];
      return (json) => {
        const members = membersOf(json);
        const entries = members && [...members].map(([name, member]) => [key(name), value(member)]);
        return entries?.every(([name]) => name !== null) ? entries : undefined;
      };
    }
    case 'struct': {
      const fields = type.fields.map((child) => ({ find: memberFinder(child, type.fields), read: nested(child.type) }));
      return (json) => {
        const members = membersOf(json);
        return members && fields.map(({ find, read }) => read(find(members)));
      };
    }
    default: {
      const parse = textParser(type, options);
      return (json) => {
        if (typeof json === 'string') return json === '' ? null : (parse(json) ?? undefined);
        if (!(json instanceof JsonNumber))
          return typeof json === 'boolean' && type.kind === 'boolean' ? json : undefined;
        if (type.kind === 'double') return Number(json.text);
        if (type.kind === 'timestamp' && /^-?\d{1,12}$/.test(json.text)) return BigInt(json.text) * 1_000_000n;
        return isNumeric(type) ? (parse(json.text) ?? undefined) : undefined;
      };
    }
  }
}

export function jsonReader(type: DataType, options: Options, onInvalid: OnInvalid): JsonReader {
  const attempt = attemptOf(type, options, onInvalid);
  return (json) => {
    const value = json === null ? null : attempt(json);
    if (value === undefined) onInvalid(notValid(typeof json === 'string' ? json : printJson(json), type));
    return value ?? null;
  };
}
