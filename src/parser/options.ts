// Lists of options.
import { SqlError } from '../core/errors.js';
import type { Options } from '../logical/syntax.js';
import { accept, build, choose, list, mark, on, otherwise, parenthesized, rule } from './grammar.js';
import { identifier, stringValue, unquote } from './names.js';

const optionValue = rule('optionValue', (): string =>
  choose(
    ['<string>', stringValue],
    on('<number>|TRUE|FALSE', ({ image }) => image.toLowerCase()),
    otherwise(() => identifier()),
  ),
);

export const propertyKey = rule('propertyKey', (): string =>
  choose(
    on('<string>', ({ image }) => unquote(image)),
    otherwise(() => list(identifier, '.').join('.')),
  ),
);

const pairs = rule('pairs', (normalize: (key: string) => string): Options => {
  const span = mark();
  const entries = parenthesized(() =>
    list(() => {
      const key = propertyKey();
      accept('=');
      return [key, optionValue()];
    }),
  );
  return build(() => {
    const keys = entries.map(([key]) => normalize(key));
    const repeated = keys.find((key, i) => keys.indexOf(key) !== i);
    if (repeated) throw new SqlError('DUPLICATE_KEY', `The option ${repeated} is given twice.`, span());
    return Object.fromEntries(entries.map(([, value], i) => [keys[i], value]));
  });
});

/** Keys ignore case, and come out in lower case. */
export const options = () => pairs((key) => key.toLowerCase());
/** Keys keep their case. */
export const properties = () => pairs((key) => key);
