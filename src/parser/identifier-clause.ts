// IDENTIFIER('a.b') with constant text stands for that name, wherever a name may stand.
import type { IToken } from 'chevrotain';
import { SqlError } from '../core/errors.js';
import { unquote } from './names.js';
import { QuotedName, spanOfToken, Text, tokenize, Word } from './tokens.js';

/** The tree of such a text may depend on its parameters. */
export const mayHoldIdentifierClause = (sql: string) => /identifier/i.test(sql);

const isNamePart = ({ tokenType }: IToken) =>
  tokenType === Word || tokenType === QuotedName || tokenType.CATEGORIES?.includes(Word);

/** The tokens of a qualified name. Its parts are quoted, so that none is taken for a keyword. */
function nameTokens(text: string, at: IToken): IToken[] {
  const tokens = tokenize(text);
  const isName =
    tokens.length % 2 === 1 && tokens.every((token, i) => (i % 2 === 0 ? isNamePart(token) : token.image === '.'));
  if (!isName)
    throw new SqlError(
      tokens.length === 0 ? 'PARSE_EMPTY_STATEMENT' : 'PARSE_SYNTAX_ERROR',
      `'${text}' is not a name.`,
      spanOfToken(at),
    );
  const quoted = tokens.map(({ image }) => (image === '.' || image[0] === '`' ? image : `\`${image}\``));
  return tokenize(quoted.join('')).map((token) => ({ ...token, startOffset: at.startOffset }));
}

/** The text of the strings and named parameters from `start` on, which || may join, and where they end. */
function constantText(tokens: readonly IToken[], start: number, parameters: object): [text: string, end: number] {
  let text = '';
  let end = start;
  for (; end < tokens.length; end++) {
    const { tokenType, image } = tokens[end];
    const parameter =
      image === ':' ? Object.entries(parameters).find(([name]) => name === tokens[end + 1]?.image)?.[1] : undefined;
    if (tokenType === Text) text += unquote(image);
    else if (typeof parameter === 'string') {
      text += parameter;
      end++;
    } else if (image !== '||') break;
  }
  return [text, end];
}

export function expandIdentifierClauses(tokens: readonly IToken[], parameters: object = {}): IToken[] {
  const expanded: IToken[] = [];
  for (let i = 0; i < tokens.length; i++) {
    const isClause = tokens[i].tokenType.name === 'IDENTIFIER' && tokens[i + 1]?.image === '(';
    const [text, end] = isClause ? constantText(tokens, i + 2, parameters) : ['', i + 2];
    if (end === i + 2 || tokens[end]?.image !== ')') expanded.push(tokens[i]);
    else {
      const name = nameTokens(text, tokens[i]);
      // Spans that end with the name must end where the clause does.
      const last = name.pop()!;
      expanded.push(...name, { ...last, startOffset: tokens[end].startOffset + 1 - last.image.length });
      i = end;
    }
  }
  return expanded;
}
