// What `\d`, `\p{Alpha}` and the like mean in Java. The tables hold functions, since a Unicode property takes a moment to list.

import {
  type CharacterSet,
  complement,
  EVERY_CHARACTER,
  intersection,
  listed,
  union,
  withProperty,
} from './character-set.js';
import { UNICODE_BLOCKS } from './unicode-blocks.js';

type Table = Readonly<Record<string, () => CharacterSet>>;

/** The flags `i` and `U`. */
export type SetFlags = Readonly<{ ignoresCase: boolean; isUnicode: boolean }>;

/** The union of JavaScript's properties of these names, and of the characters in `others`. */
const properties =
  (names: string, others = '') =>
  () =>
    union(withProperty(...names.split(' ')), listed(others));
const characters = (members: string) => () => listed(members);

export const VERTICAL_SPACE = listed('\n-\r\x85\u2028\u2029');
const HORIZONTAL_SPACE = listed(' \t\xa0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000');
const IGNORABLE_CONTROLS = '\0-\x08\x0e-\x1b\x7f-\x9f';

const ASCII_SETS: Table = {
  Lower: characters('a-z'),
  Upper: characters('A-Z'),
  Alpha: characters('a-zA-Z'),
  Digit: characters('0-9'),
  Alnum: characters('a-zA-Z0-9'),
  Punct: characters('!-/:-@[-`{-~'),
  Graph: characters('!-~'),
  Print: characters(' -~'),
  Blank: characters(' \t'),
  Cntrl: characters('\0-\x1f\x7f'),
  XDigit: characters('0-9a-fA-F'),
  Space: characters(' \t-\r'),
};

/** The same names under `(?U)` or after `Is`, where any case will do. */
const UNICODE_SETS: Table = {
  LOWER: properties('Lowercase'),
  UPPER: properties('Uppercase'),
  ALPHA: properties('Alphabetic'),
  DIGIT: properties('Nd'),
  ALNUM: properties('Alphabetic Nd'),
  PUNCT: properties('P'),
  GRAPH: () => complement(properties('Z Cc Cs Cn')()),
  PRINT: () => complement(properties('Zl Zp Cc Cs Cn')()),
  BLANK: properties('Zs', '\t'),
  CNTRL: properties('Cc'),
  XDIGIT: properties('Nd Hex_Digit'),
  SPACE: properties('White_Space'),
};

/** These follow `Is`, in any case and with or without underscores. */
const BINARY_PROPERTIES: Table = {
  ...UNICODE_SETS,
  ALPHABETIC: UNICODE_SETS.ALPHA,
  ASSIGNED: properties('Assigned'),
  CONTROL: UNICODE_SETS.CNTRL,
  EMOJI: properties('Emoji'),
  EMOJICOMPONENT: properties('Emoji_Component'),
  EMOJIMODIFIER: properties('Emoji_Modifier'),
  EMOJIMODIFIERBASE: properties('Emoji_Modifier_Base'),
  EMOJIPRESENTATION: properties('Emoji_Presentation'),
  EXTENDEDPICTOGRAPHIC: properties('Extended_Pictographic'),
  HEXDIGIT: UNICODE_SETS.XDIGIT,
  IDEOGRAPHIC: properties('Ideographic'),
  JOINCONTROL: properties('Join_Control'),
  LETTER: properties('L'),
  LOWERCASE: UNICODE_SETS.LOWER,
  NONCHARACTERCODEPOINT: properties('Noncharacter_Code_Point'),
  PUNCTUATION: UNICODE_SETS.PUNCT,
  TITLECASE: properties('Lt'),
  UPPERCASE: UNICODE_SETS.UPPER,
  WHITESPACE: UNICODE_SETS.SPACE,
  WORD: properties('Alphabetic M Nd Pc Join_Control'),
};

const OTHER_SETS: Table = {
  ...ASCII_SETS,
  all: () => EVERY_CHARACTER,
  ASCII: characters('\0-\x7f'),
  L1: characters('\0-\xff'),
  LD: properties('L Nd'),
  javaAlphabetic: UNICODE_SETS.ALPHA,
  javaDefined: BINARY_PROPERTIES.ASSIGNED,
  javaDigit: UNICODE_SETS.DIGIT,
  javaIdentifierIgnorable: properties('Cf', IGNORABLE_CONTROLS),
  javaIdeographic: BINARY_PROPERTIES.IDEOGRAPHIC,
  javaISOControl: UNICODE_SETS.CNTRL,
  javaJavaIdentifierPart: properties('L Nl Sc Pc Nd Mc Mn Cf', IGNORABLE_CONTROLS),
  javaJavaIdentifierStart: properties('L Nl Sc Pc'),
  javaLetter: BINARY_PROPERTIES.LETTER,
  javaLetterOrDigit: properties('L Nd'),
  javaLowerCase: UNICODE_SETS.LOWER,
  javaMirrored: properties('Bidi_Mirrored'),
  javaSpaceChar: properties('Z'),
  javaTitleCase: BINARY_PROPERTIES.TITLECASE,
  javaUnicodeIdentifierPart: properties('L ID_Continue Cf', IGNORABLE_CONTROLS),
  javaUnicodeIdentifierStart: properties('L ID_Start'),
  javaUpperCase: UNICODE_SETS.UPPER,
  // All spaces but those that forbid a line break.
  javaWhitespace: () => intersection(properties('Z', '\t-\r\x1c-\x1f')(), complement(listed('\xa0\u2007\u202f'))),
};

const ONE_CASE_SETS = [UNICODE_SETS.LOWER, UNICODE_SETS.UPPER, BINARY_PROPERTIES.TITLECASE];

/** Under `(?i)`, the letters of one case stand for those of all cases. */
function lookUp(table: Table, name: string, { ignoresCase }: SetFlags): CharacterSet | undefined {
  if (!Object.hasOwn(table, name)) return undefined;
  const set = table[name];
  if (ignoresCase && (set === ASCII_SETS.Lower || set === ASCII_SETS.Upper)) return ASCII_SETS.Alpha();
  return ignoresCase && ONE_CASE_SETS.includes(set) ? union(...ONE_CASE_SETS.map((cased) => cased())) : set();
}

const GENERAL_CATEGORY = /^(L[Cultmo]?|M[nce]?|N[dlo]?|P[cdseifo]?|S[mcko]?|Z[slp]?|C[cfson]?)$/;

function category(name: string, flags: SetFlags): CharacterSet | undefined {
  if (!GENERAL_CATEGORY.test(name)) return lookUp(OTHER_SETS, name, flags);
  return withProperty(flags.ignoresCase && /^L[ult]$/.test(name) ? 'LC' : name);
}

/** Java takes the name of a script in any case, and JavaScript only as in `Old_Italic`. */
function script(name: string): CharacterSet | undefined {
  const spelled = name.toLowerCase().replace(/(?<![a-z])[a-z]/g, (initial) => initial.toUpperCase());
  try {
    return /^\w+$/.test(name) ? withProperty(`Script=${spelled.replace('Signwriting', 'SignWriting')}`) : undefined;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

function block(name: string): CharacterSet | undefined {
  const wanted = name.toUpperCase().replace(/[ _-]/g, '');
  const rows = UNICODE_BLOCKS.trim()
    .split('\n')
    .map((line) => line.split(' '));
  const row = rows.find((fields) => fields.includes(wanted, 2));
  return row && [[Number.parseInt(row[0], 16), Number.parseInt(row[1], 16)]];
}

/** The members of `\p{name}`, or undefined if Java has no such property. */
export function propertyNamed(name: string, flags: SetFlags): CharacterSet | undefined {
  if (name.includes('=')) {
    const [key, value] = name.split('=');
    if (/^(sc|script)$/i.test(key)) return script(value);
    if (/^(blk|block)$/i.test(key)) return block(value);
    return /^(gc|general_category)$/i.test(key) ? category(value, flags) : undefined;
  }
  const rest = name.slice(2);
  if (name.startsWith('In')) return block(rest);
  if (name.startsWith('Is'))
    return (
      lookUp(BINARY_PROPERTIES, rest.toUpperCase().replaceAll('_', ''), flags) ?? category(rest, flags) ?? script(rest)
    );
  return (flags.isUnicode ? lookUp(UNICODE_SETS, name.toUpperCase(), flags) : undefined) ?? category(name, flags);
}

/** The members of `\d`, `\s`, `\w`, `\h` or `\v`. */
export function shorthandSet(letter: string, { isUnicode }: SetFlags): CharacterSet {
  switch (letter) {
    case 'd':
      return isUnicode ? UNICODE_SETS.DIGIT() : ASCII_SETS.Digit();
    case 's':
      return isUnicode ? UNICODE_SETS.SPACE() : ASCII_SETS.Space();
    case 'w':
      return isUnicode ? BINARY_PROPERTIES.WORD() : listed('a-zA-Z0-9_');
    default:
      return letter === 'h' ? HORIZONTAL_SPACE : VERTICAL_SPACE;
  }
}
