// Finds the secrets, such as S3 keys, in the options of a definition. They must not reach the disk.
import { SqlError } from '../core/errors.js';
import { isSecretName, withoutSecrets } from '../core/secrets.js';
import type { Query } from '../logical/syntax.js';
import { type Options, tablesIn } from '../logical/syntax.js';
import { parseQuery } from '../parser/parse.js';
import type { Definition } from './definitions.js';

/** `fs.s3a.aws.credentials.provider` only names a class. An endpoint may have a password before its host. */
const secretIn = (options: Options = {}) =>
  Object.entries(options).find(([name, value]) =>
    isSecretName(name) ? !name.endsWith('.provider') : name !== 'path' && withoutSecrets(value) !== value,
  )?.[0];

/** The name of an option that holds a secret, among those of the files that a query reads. */
export const secretInQuery = (query: Query) =>
  tablesIn(query)
    .map(({ options }) => secretIn(options))
    .find(Boolean);

export function assertNoSecret(object: Definition): void {
  const option = object.kind === 'table' ? secretIn(object.options) : secretInQuery(parseQuery(object.sql));
  if (option)
    throw new SqlError(
      'INVALID_OPTIONS',
      `The option \`${option}\` of \`${object.name}\` holds a secret, which would be saved in the store as plain text. ` +
        'Give keys in the settings `spark.hadoop.fs.s3a.*` or in the environment, or use a temporary view.',
    );
}
