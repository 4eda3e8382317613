// All built-in functions, by name.
import * as aggregate from './aggregate/index.js';
import * as cast from './cast/index.js';
import * as collection from './collection/index.js';
import * as datetime from './datetime/index.js';
import type { AggregateFunction, FunctionDefinition, ScalarFunction } from './definition.js';
import * as formats from './formats/index.js';
import * as generator from './generator/index.js';
import * as grouping from './grouping/index.js';
import * as math from './math/index.js';
import * as operators from './operators/index.js';
import * as string from './string/index.js';
import * as system from './system/index.js';
import * as window from './window/index.js';

/** Each index exports definitions, or lists of them, and nothing else. */
export const FAMILIES: Readonly<Record<string, Record<string, FunctionDefinition | readonly FunctionDefinition[]>>> = {
  aggregate,
  cast,
  collection,
  datetime,
  formats,
  generator,
  grouping,
  math,
  operators,
  string,
  system,
  window,
};

export const FUNCTIONS: readonly FunctionDefinition[] = Object.values(FAMILIES).flatMap((family) =>
  Object.values(family).flat(),
);

const byName = new Map(
  FUNCTIONS.flatMap((definition) => [definition.name, ...(definition.aliases ?? [])].map((name) => [name, definition])),
);

export const findFunction = (name: string) => byName.get(name.toLowerCase());
export const publicFunctionNames = () => [...byName].filter(([, definition]) => definition.doc).map(([name]) => name);

// These two take the names in resolved calls, which are known to exist.
export const scalarFunction = (name: string) => byName.get(name) as ScalarFunction;
export const aggregateFunction = (name: string) => byName.get(name) as AggregateFunction;

const addedNames = new Set<string>();

export const hasAddedFunctions = () => addedNames.size > 0;

/** Makes a user's function known by its unique name, until the result is called. */
export function addFunction(definition: ScalarFunction): () => void {
  byName.set(definition.name, definition);
  addedNames.add(definition.name);
  return () => {
    byName.delete(definition.name);
    addedNames.delete(definition.name);
  };
}

/** A user's function has a number after its name, which makes it unique, and the twin of a built-in one has a word. */
export const writtenName = (name: string) => name.replace(/#\w+$/, '');
