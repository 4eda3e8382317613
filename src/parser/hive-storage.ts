// Hive's clauses for how rows are stored. They become the options that `USING hive` takes in Spark.
import type { Options } from '../logical/syntax.js';
import { choose, expect, on, rule, when } from './grammar.js';
import { identifier, stringValue } from './names.js';
import { options } from './options.js';
import { refused } from './statement-parts.js';

const delimiter = (phrase: string, name: string): Options => when(phrase, () => ({ [name]: stringValue() })) ?? {};

const delimiters = (): Options => ({
  ...delimiter('FIELDS TERMINATED BY', 'field.delim'),
  ...delimiter('ESCAPED BY', 'escape.delim'),
  ...delimiter('COLLECTION ITEMS TERMINATED BY', 'collection.delim'),
  ...delimiter('MAP KEYS TERMINATED BY', 'mapkey.delim'),
  ...delimiter('LINES TERMINATED BY', 'line.delim'),
  ...delimiter('NULL DEFINED AS', 'serialization.null.format'),
});

/** Follows SERDE. */
export const serde = rule(
  'serde',
  (): Options => ({ serde: stringValue(), ...when('WITH SERDEPROPERTIES', () => options()) }),
);

export const rowFormat = rule('rowFormat', (): Options => {
  expect('ROW FORMAT');
  return choose(
    on('DELIMITED', delimiters),
    on('SERDE', () => serde()),
  );
});

export const storedAs = rule('storedAs', (): Options => {
  expect('STORED');
  return choose<Options>(
    refused('BY', "A storage handler of Hive's (STORED BY)"),
    on('AS INPUTFORMAT', () => {
      const inputformat = stringValue();
      expect('OUTPUTFORMAT');
      return { inputformat, outputformat: stringValue() };
    }),
    on('AS', () => ({ fileformat: identifier() })),
  );
});
