// A user's JavaScript function as the definition of a SQL function.

import { randomUUID } from 'node:crypto';
import { SqlError } from '../../../core/errors.js';
import { typeSql } from '../../../core/types.js';
import type { Value } from '../../../core/values.js';
import { type BoundCall, defineScalar, type ScalarFunction } from '../../../functions/definition.js';
import { parseDataType } from '../../../parser/parse.js';
import { ANY_VALUE, checkOptions, type OptionRules, TRUE_OR_FALSE, VALUE_OPTIONS } from '../../option-checks.js';
import { jsConverter, type ValueOptions } from '../../results/js-values.js';
import { sqlConverter } from '../sql-values.js';

export type JavaScriptFunction = (...values: never[]) => unknown;

export type FunctionOptions = ValueOptions &
  Readonly<{
    /** SQL types, such as `'BIGINT'`. Arguments are cast to them. */
    parameters: readonly string[];
    returns: string;
    /** A promise that functions of this name and version give the same results, so that their cached rows outlive the process. */
    version?: string | number;
    /** False if equal arguments may give different results. */
    deterministic?: boolean;
    /** True to be called with nulls. Otherwise a NULL argument gives NULL. */
    acceptsNulls?: boolean;
  }>;

const FUNCTION_OPTIONS: OptionRules<FunctionOptions> = {
  parameters: ANY_VALUE,
  returns: ANY_VALUE,
  version: ANY_VALUE,
  deterministic: TRUE_OR_FALSE,
  acceptsNulls: TRUE_OR_FALSE,
  ...VALUE_OPTIONS,
};

let lastNumber = 0;

function bound(
  name: string,
  implementation: JavaScriptFunction,
  options: ValueOptions,
  { args, type, zone }: BoundCall,
) {
  const converters = args.map((arg) => jsConverter(arg.type, () => zone, options));
  const toValue = sqlConverter(type, () => zone);
  return (...values: Value[]): Value => {
    try {
      const result = implementation(...(values.map((value, i) => converters[i](value)) as never[]));
      if (!(result instanceof Promise)) return toValue(result);
      result.catch(() => {});
      throw new Error('It gave a promise, but must be synchronous.');
    } catch (cause) {
      const reason = cause instanceof SqlError ? cause.reason : cause instanceof Error ? cause.message : String(cause);
      throw new SqlError('FAILED_EXECUTE_UDF', `The function \`${name}\` failed: ${reason}`, undefined, { cause });
    }
  };
}

export function defineJavaScriptFunction(
  name: string,
  implementation: JavaScriptFunction,
  options: FunctionOptions,
): ScalarFunction {
  checkOptions('udf.register', options, FUNCTION_OPTIONS);
  if (
    typeof implementation !== 'function' ||
    !Array.isArray(options?.parameters) ||
    typeof options.returns !== 'string'
  )
    throw new SqlError(
      'INVALID_ARGUMENT',
      "Register a function with its types: register('twice', (x) => x * 2, { parameters: ['INT'], returns: 'INT' }).",
    );
  if (!/^[a-z_]\w*$/i.test(name) || /^(and|or|not|in|between|isnull|isnotnull)$/i.test(name))
    throw new SqlError(
      'INVALID_ARGUMENT',
      `'${name}' cannot name a function. Use letters, digits and _, and no operator's name.`,
    );
  const { version, deterministic = true, acceptsNulls, bigint, decimals, dates } = options;
  const params = options.parameters.map((type) => parseDataType(type));
  const returns = parseDataType(options.returns);
  const traits = [
    name.toLowerCase(),
    version ?? randomUUID(),
    params.map(typeSql),
    acceptsNulls,
    bigint,
    decimals,
    dates,
  ];
  return defineScalar({
    // Unique in the process, since plans refer to functions by name.
    name: `${name.toLowerCase()}#${++lastNumber}`,
    javascriptIdentity: JSON.stringify(traits),
    display: (args) => `${name}(${args.join(', ')})`,
    costly: true,
    nondeterministic: deterministic ? undefined : 'seedless',
    params,
    returns,
    seesNulls: acceptsNulls ? true : undefined,
    bind: (call) => bound(name, implementation, options, call),
  });
}
