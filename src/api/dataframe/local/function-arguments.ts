// The types with which a JavaScript function is called, worked out from the SQL types in its options.
import type { ValueOptions } from '../../results/js-values.js';

type Options = ValueOptions & Readonly<{ parameters: readonly string[]; acceptsNulls?: boolean }>;

/** For a type whose text is not known to the compiler, or is not parsed here. The function may declare its own. */
// biome-ignore lint/suspicious/noExplicitAny: No other type lets both an annotated and a bare parameter compile.
type Unchecked = any;

/** `Chosen` if the option has this value, `Usual` if it does not, and both if that is not known. */
type ByOption<O, Name extends keyof Options, Choice, Chosen, Usual> = Name extends keyof O
  ? O[Name] extends infer Given
    ? Given extends Choice
      ? Chosen
      : Usual
    : never
  : Usual;

type Numbers = 'TINYINT' | 'BYTE' | 'SMALLINT' | 'SHORT' | 'INT' | 'INTEGER' | 'FLOAT' | 'REAL' | 'DOUBLE';
type Texts = 'STRING' | `${'VARCHAR' | 'CHAR' | 'INTERVAL'}${string}`;

type ValueOf<Type, O> = Type extends Numbers
  ? number
  : Type extends Texts
    ? string
    : Type extends 'BOOLEAN'
      ? boolean
      : Type extends 'BINARY'
        ? Buffer
        : Type extends 'BIGINT' | 'LONG'
          ? ByOption<O, 'bigint', true, bigint, number>
          : Type extends `${'DEC' | 'NUMERIC'}${string}`
            ? ByOption<O, 'decimals', 'number', number, string>
            : Type extends 'DATE' | `TIMESTAMP${string}`
              ? ByOption<O, 'dates', 'date', Date, string>
              : Type extends `ARRAY<${infer Element}>`
                ? (ValueOf<Element, O> | null)[]
                : Type extends `MAP<STRING,${infer Entry}>`
                  ? Record<string, ValueOf<Trimmed<Entry>, O> | null>
                  : Unchecked;

type Trimmed<Text> = Text extends ` ${infer Rest}` ? Trimmed<Rest> : Text;

type ArgumentsOf<Types extends readonly string[], O> = {
  [I in keyof Types]: ValueOf<Uppercase<Types[I]>, O> | ByOption<O, 'acceptsNulls', true, null, never>;
};

/** As a method's, its parameters may be declared narrower, such as `number[]` for an array that holds no NULL. */
export type FunctionFor<O extends Options> = {
  call(...values: ArgumentsOf<O['parameters'], O>): unknown;
}['call'];
