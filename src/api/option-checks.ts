// Checks the options objects that programs pass. A misspelt option, such as a restriction, must never be ignored.
import { SqlError } from '../core/errors.js';
import { didYouMean } from '../core/suggest.js';

/** For each option, the values that it takes, or `ANY_VALUE` if the code that uses it checks them. */
export type OptionRules<T> = Readonly<Record<keyof T, readonly unknown[] | typeof ANY_VALUE>>;

export const ANY_VALUE = 'any';
export const TRUE_OR_FALSE = [true, false];

export const ACTION_OPTIONS = { signal: ANY_VALUE, onProgress: ANY_VALUE } as const;
export const VALUE_OPTIONS = {
  bigint: TRUE_OR_FALSE,
  decimals: ['string', 'number'],
  dates: ['string', 'date'],
} as const;

const invalid = (reason: string) => new SqlError('INVALID_ARGUMENT', reason);
const shown = (value: unknown) => (typeof value === 'string' ? `'${value}'` : String(value));

/** `method` names the caller in the message. */
export function checkOptions<T extends object>(method: string, options: T | undefined, rules: OptionRules<T>): void {
  if (options === undefined || options === null) return;
  const names = Object.keys(rules);
  if (typeof options !== 'object' || Array.isArray(options) || options instanceof AbortSignal || options instanceof Map)
    throw invalid(
      `${method} takes ${names.length > 0 ? `an object with the options ${names.join(', ')}` : 'no options'}.`,
    );
  for (const [name, value] of Object.entries(options)) {
    if (!names.includes(name)) throw invalid(`There is no option ${name} for ${method}.${didYouMean(name, names)}`);
    const choices = rules[name as keyof T];
    if (choices !== ANY_VALUE && value !== undefined && !choices.includes(value))
      throw invalid(`The option ${name} is ${choices.map(shown).join(' or ')}, not ${shown(value)}.`);
  }
}

/** For a method whose arguments are positional, where a program may try an options object. */
export function refuseOptions(signature: string, ...args: readonly unknown[]): void {
  const options = args.find((arg) => typeof arg === 'object' && arg !== null);
  if (options)
    throw invalid(`${signature} takes its arguments by position, not as { ${Object.keys(options).join(', ')} }.`);
}
