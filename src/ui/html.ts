// HTML whose holes are escaped unless they are HTML already, so names and SQL stay text.

export class Html {
  constructor(readonly text: string) {}
}

type Hole = Html | string | number | false | readonly Hole[];

function textOf(hole: Hole): string {
  if (hole instanceof Html) return hole.text;
  if (Array.isArray(hole)) return hole.map(textOf).join('');
  return hole === false ? '' : String(hole).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export const html = (parts: TemplateStringsArray, ...holes: Hole[]) =>
  new Html(String.raw({ raw: parts }, ...holes.map(textOf)));
