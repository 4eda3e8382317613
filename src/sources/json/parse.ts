// The JSON of a file's records. Numbers keep their text, and so all their digits.
import { type Json, type JsonDialect, JsonNumber, JsonObject, JsonReader } from '../../core/json-reader.js';

const DIALECT: JsonDialect = {
  singleQuotes: true,
  nonNumericNumbers: true,
  controlCharacters: true,
  trailingCommas: true,
};

export class JsonSyntaxError extends Error {
  constructor(
    message: string,
    readonly position: number,
  ) {
    super(message);
  }
}

export function parseJson(text: string): Json {
  const reader = new JsonReader(text, DIALECT);
  const json = reader.document();
  if (json === undefined) throw new JsonSyntaxError(reader.problem!.reason, reader.problem!.position);
  return json;
}

/** Of members with one name, the last counts. */
export const membersOf = (json: Json) => (json instanceof JsonObject ? new Map(json.entries) : undefined);

export function printJson(json: Json): string {
  if (json instanceof JsonNumber) return json.text;
  if (json instanceof JsonObject)
    return `{${json.entries.map(([name, value]) => `${JSON.stringify(name)}:${printJson(value)}`)}}`;
  return Array.isArray(json) ? `[${json.map(printJson)}]` : JSON.stringify(json);
}
