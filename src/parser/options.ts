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

/** Keys ignore case, and come out in lower case. */
export const options = rule('options', (): Options => {
  const span = mark();
  const entries = parenthesized(() =>
    list(() => {
      const key = choose(
        on('<string>', ({ image }) => unquote(image)),
        otherwise(() => list(identifier, '.').join('.')),
      );
      accept('=');
      return [key, optionValue()];
    }),
  );
  return build(() => {
    const keys = entries.map(([key]) => key.toLowerCase());
    const repeated = keys.find((key, i) => keys.indexOf(key) !== i);
    if (repeated) throw new SqlError('DUPLICATE_KEY', `The option ${repeated} is given twice.`, span());
    return Object.fromEntries(entries.map(([, value], i) => [keys[i], value]));
  });
});
