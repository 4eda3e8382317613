// The format of the scripts in sql-tests/ and golden/. Cases are separated by blank lines:
//
//   # An optional comment.
//   query [flags]      or `statement`, `error`, and in golden/ `plan`
//   SELECT ...
//   ----
//   the expected text

export function parseScript(text) {
  return text
    .trim()
    .split(/\n{2,}(?=(?:#.*\n)*(?:statement|query|error|plan)\b.*\n)/)
    .map((block) => {
      const [, comment, directive, flags, body] = /^((?:#.*\n)*)(\w+)(.*)\n([\s\S]*)$/.exec(block);
      const [sql, expected = ''] = body.split(/\n----(?:\n|$)/);
      return { comment, directive, flags: flags.split(' ').filter(Boolean), sql, expected };
    });
}

export function printScript(cases) {
  const blocks = cases.map(({ comment, directive, flags, sql, expected }) =>
    `${comment}${[directive, ...flags].join(' ')}\n${sql}${directive === 'statement' ? '' : `\n----\n${expected}`}`.trimEnd(),
  );
  return `${blocks.join('\n\n')}\n`;
}

/** A query's answer is its schema, then its rows as spark-sql prints them. With the flag `rowsort` the rows are sorted. */
export function answerLines({ flags }, schema, text) {
  const rows = text.split('\n').map((line) => line.trimEnd());
  return [schema, ...(flags.includes('rowsort') ? rows.sort() : rows)].join('\n').trimEnd();
}
