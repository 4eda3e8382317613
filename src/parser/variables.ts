// DECLARE, SET VAR and EXECUTE IMMEDIATE.
import type { Statement } from '../logical/statement.js';
import { aliasedExpression, expression } from './expressions.js';
import { accept, at, choose, expect, gate, list, maybe, otherwise, parenthesized, rule, when } from './grammar.js';
import { NAME, objectName } from './names.js';
import { subquery } from './queries.js';
import { expressionText } from './statement-parts.js';
import { dataType } from './types.js';

export const declare = rule('declare', (): Statement => {
  const replace = accept('OR REPLACE');
  maybe(`VAR|VARIABLE ${NAME}`, () => expect('VAR|VARIABLE'));
  const names = list(objectName);
  const type = maybe(
    gate('type', () => at(NAME) && !at('DEFAULT')),
    dataType,
  );
  return { kind: 'Declare', replace, names, type, initial: when('DEFAULT|=', () => expressionText()) };
});

export const setVariables = rule(
  'setVariables',
  (): Statement =>
    choose<Statement>(
      [
        '(',
        () => {
          const names = parenthesized(() => list(objectName));
          expect('=');
          return { kind: 'SetVariables', names, source: subquery() };
        },
      ],
      otherwise(() => {
        const pairs = list(() => ({ name: objectName(), sign: expect('='), term: expression() }));
        return { kind: 'SetVariables', names: pairs.map(({ name }) => name), source: pairs.map(({ term }) => term) };
      }),
    ),
);

export const executeImmediate = rule(
  'executeImmediate',
  (): Statement => ({
    kind: 'Execute',
    text: expression(),
    into: when('INTO', () => list(objectName)),
    using: when('USING', () => list(aliasedExpression)) ?? [],
  }),
);
