// `npm run docs` rewrites the pages that these tests compare.
import { expect, test } from 'vitest';
import { functionsPage, settingsPage } from '../scripts/reference.mjs';

test('docs/functions.md is current', () => expect(functionsPage()).toMatchFileSnapshot('../docs/functions.md'));
test('docs/settings.md is current', () => expect(settingsPage()).toMatchFileSnapshot('../docs/settings.md'));
