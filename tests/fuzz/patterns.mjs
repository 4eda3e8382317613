// Random regular expressions in Java's syntax, and texts for them.

const CHARACTERS = [...'aaabbbcAB1 _,-\néÉßſ\u212aΣς中\u0301\r٣'];
const LITERALS = [...'aaaabbbcAB1 ,éÉksσ', '\\.', '\\n', '\\r', '\\x61', '\\u00e9', '\\0141', '\\Qa.\\E', '\\-', '\\ '];
const PROPERTIES =
  'L Lu Ll Lt Mn Nd P Alpha Lower Upper Alnum Punct Space Graph Print XDigit Blank ASCII IsAlphabetic IsLowercase IsUppercase IsLetter IsAlpha IsLatin IsGREEK IsHan IsLu sc=grek gc=Ll InBasicLatin InGreek InCombiningDiacriticalMarks javaLowerCase javaUpperCase javaLetterOrDigit javaWhitespace javaJavaIdentifierPart'.split(
    ' ',
  );
const ANCHORS = ['^', '$', '\\b', '\\B', '\\A', '\\Z', '\\z', '\\G'];
const QUANTIFIERS = ['*', '+', '?', '*', '+', '?', '{2}', '{1,2}', '{0,2}', '{2,}'];
const FLAGS = ['i', 'i', 'iu', 'U', 'iU', 'm', 's', 'd', 'md', 'x', '-i'];

const namedSet = (random) =>
  random.chance(0.5)
    ? `\\${random.pick([...'dDwWsShHV'])}`
    : `\\${random.pick(['p', 'p', 'P'])}{${random.pick(PROPERTIES)}}`;

function characterClass(random, depth = 0) {
  const member = () => {
    if (depth === 0 && random.chance(0.1)) return characterClass(random, 1);
    if (random.chance(0.25)) return namedSet(random);
    return random.chance(0.3) ? random.pick(['a-c', 'A-Z', '0-9', 'à-ÿ', 'α-ω']) : random.pick([...'abcB1,_éks']);
  };
  const members = random.times(1 + random.below(3), member).join('');
  return `[${random.chance(0.35) ? '^' : ''}${members}${random.chance(0.12) ? `&&${characterClass(random, 1)}` : ''}]`;
}

/** What a pattern may look behind at must have a bounded length. */
const behind = (random) => random.pick(['a', 'ab', '[^a]', '(a|bb)', '\\w{1,2}', '^', '(b)a?']);

function atom(random, depth) {
  const kind = random.below(depth > 0 ? 15 : 10);
  if (kind < 5) return random.pick(LITERALS);
  if (kind < 8) return [() => '.', characterClass, namedSet][kind - 5](random);
  if (kind === 8) return random.pick(['a', 'b', '.', '\\R', '\\1', '\\2']);
  if (kind === 9) return `(?<${random.pick(['=', '!'])}${behind(random)})`;
  const opening = random.pick(['', '', '', '', '?:', '?:', '?>', '?=', '?!', `?${random.pick(FLAGS)}:`]);
  return `(${opening}${choice(random, depth - 1)})`;
}

function piece(random, depth) {
  if (random.chance(0.08)) return random.pick(ANCHORS);
  const quantifier = random.chance(0.4) ? random.pick(QUANTIFIERS) + random.pick(['', '', '', '', '?', '+']) : '';
  return atom(random, depth) + quantifier;
}

function choice(random, depth) {
  const sequence = () =>
    random.times(random.chance(0.05) ? 0 : 1 + random.below(3), () => piece(random, depth)).join('');
  return random.times(random.chance(0.3) ? 2 : 1, sequence).join('|');
}

export const randomPattern = (random) => (random.chance(0.35) ? `(?${random.pick(FLAGS)})` : '') + choice(random, 2);
export const randomText = (random) =>
  random.times(random.below(9), () => random.pick(random.chance(0.5) ? ['a', 'b'] : CHARACTERS)).join('');
