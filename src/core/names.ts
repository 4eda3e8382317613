// Names of columns, fields and parameters, which ignore case.

export const sameName = (a: string, b: string) => a === b || a.toLowerCase() === b.toLowerCase();

export const findNamed = <T extends { name: string }>(items: readonly T[], name: string) =>
  items.find((item) => sameName(item.name, name));

/** The first name that repeats an earlier one. */
export function repeatedName(names: readonly string[]): string | undefined {
  const seen = new Set<string>();
  return names.find((name) => seen.size === seen.add(name.toLowerCase()).size);
}
