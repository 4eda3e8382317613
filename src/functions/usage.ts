// How the calls of a function are written, for DESCRIBE FUNCTION and the reference page.
import { typeSql } from '../core/types.js';
import type { FunctionDefinition, Parameter, Signature } from './definition.js';

const parameterText = (parameter: Parameter) =>
  [...new Set([parameter].flat().map((choice) => ('accepts' in choice ? choice.name : typeSql(choice))))].join(' | ');

function listText(names: readonly string[], requiredCount: number, hasMore: boolean): string {
  return [...names.map((name, i) => (i < requiredCount ? name : `[${name}]`)), ...(hasMore ? ['...'] : [])].join(', ');
}

const signatureText = ({ params, optional = 0, rest }: Signature) =>
  listText(
    [...params, ...(rest && params.length === 0 ? [rest] : [])].map(parameterText),
    params.length - optional,
    rest !== undefined,
  );

export function usageOf(definition: FunctionDefinition, name = definition.name): string[] {
  if (definition.kind !== 'macro')
    return [...new Set(definition.overloads.map((overload) => `${name}(${signatureText(overload)})`))];
  const [min, max] = definition.arity;
  const names = Array.from(
    { length: Number.isFinite(max) ? max : min },
    (_, i) => definition.parameterNames?.[i] ?? `arg${i + 1}`,
  );
  return [`${name}(${listText(names, min, !Number.isFinite(max))})`];
}
