// Arguments that are written `name => value`.
import { SqlError } from '../core/errors.js';
import { sameName } from '../core/names.js';
import { STRING } from '../core/types.js';
import type { FunctionDefinition } from '../functions/definition.js';
import type { FunctionTerm, Term } from './syntax.js';

/** The arguments in the order of the parameters. */
export function positionalArguments(
  { name, args, argumentNames }: Pick<FunctionTerm, 'name' | 'args' | 'argumentNames'>,
  { parameterNames, parameterDefaults }: Pick<FunctionDefinition, 'parameterNames' | 'parameterDefaults'>,
  defaultTerms: readonly (Term | undefined)[] = [],
): readonly Term[] {
  if (!argumentNames) return args;
  if (!parameterNames) throw new SqlError('NAMED_PARAMETERS_NOT_SUPPORTED', `\`${name}\` takes no named arguments.`);
  const positionalCount = argumentNames.findIndex((written) => written !== undefined);
  const placed: (Term | undefined)[] = args.slice(0, positionalCount);
  for (let i = positionalCount; i < args.length; i++) {
    const written = argumentNames[i];
    if (written === undefined)
      throw new SqlError('UNEXPECTED_POSITIONAL_ARGUMENT', `In \`${name}\`, named arguments must come last.`);
    const position = parameterNames.findIndex((parameter) => sameName(parameter, written));
    if (position < 0)
      throw new SqlError(
        'UNRECOGNIZED_PARAMETER_NAME',
        `\`${name}\` has no parameter \`${written}\`. It has ${parameterNames.join(', ')}.`,
      );
    if (placed[position]) {
      const kind = position < positionalCount ? 'BOTH_POSITIONAL_AND_NAMED' : 'DOUBLE_NAMED_ARGUMENT_REFERENCE';
      throw new SqlError(`DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.${kind}`, `\`${name}\` got \`${written}\` twice.`);
    }
    placed[position] = args[i];
  }
  return Array.from(placed, (given, i) => {
    const arg = given ?? defaultTerms[i];
    const value = parameterDefaults?.[parameterNames[i]];
    if (arg || value !== undefined) return arg ?? { kind: 'Literal', value: value!, type: STRING };
    throw new SqlError('REQUIRED_PARAMETER_NOT_FOUND', `\`${name}\` needs a value for \`${parameterNames[i]}\`.`);
  });
}
