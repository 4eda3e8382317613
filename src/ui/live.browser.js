// Keeps the page current. It patches the document in place. What the reader holds, by having it open, selected or
// in the keyboard's focus, is never moved or removed, and stays at its place on the screen.
const POLL_MS = 1000;
const SILENCE_MS = 3000;
const COPIED_MS = 2000;

const main = document.querySelector('main');
const status = document.querySelector('.status');
const pause = document.querySelector('.pause');

function selectedNodes() {
  const { isCollapsed, anchorNode, focusNode } = getSelection();
  return isCollapsed ? [] : [anchorNode, focusNode];
}

/** The most recent interest comes first. */
function heldNodes() {
  const nodes = [...selectedNodes(), main.querySelector(':focus-visible'), ...main.querySelectorAll('details[open]')];
  return nodes.filter((node) => main.contains(node));
}

const isHeld = (node, held) => held.some((other) => node.contains(other));

function patch(node, wanted, held) {
  if (node.isEqualNode(wanted) || node.nodeName === 'BUTTON') return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (!held.includes(node)) node.data = wanted.data;
    return;
  }
  for (const { name } of [...node.attributes])
    if (name !== 'open' && !wanted.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of wanted.attributes) node.setAttribute(name, value);
  patchChildren(node, wanted, held);
}

/** Pairs each wanted node with the present one of its id, or else with the next one of its name. */
function counterpartsOf(wantedNodes, parent) {
  const unpaired = [...parent.childNodes];
  const counterparts = wantedNodes.map(({ id, nodeName }) => {
    const position = unpaired.findIndex((node) => node.id === id && node.nodeName === nodeName);
    return position < 0 ? undefined : unpaired.splice(position, 1)[0];
  });
  return { counterparts, unpaired };
}

function patchChildren(parent, wanted, held) {
  const wantedNodes = [...wanted.childNodes];
  const { counterparts, unpaired } = counterpartsOf(wantedNodes, parent);
  // Cards stand side by side, so an open one would move sideways if one before it came or went.
  const areCards = parent.matches('.entries');
  const keepsPlace = (node) => areCards && node.matches(':has(~ * [open])');
  for (const node of unpaired) {
    if (!isHeld(node, held) && !keepsPlace(node)) node.remove();
    else if (node.dataset?.gone) node.classList.add('gone');
  }
  let next = parent.firstChild;
  for (const [i, present] of counterparts.entries()) {
    if (present) patch(present, wantedNodes[i], held);
    while ((present || areCards) && unpaired.includes(next)) next = next.nextSibling;
    // Moving a node would take its focus and selection, so the others move around it.
    if (present && (present === next || isHeld(present, held))) next = present.nextSibling;
    else parent.insertBefore(present ?? wantedNodes[i], next);
  }
}

function isOnScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** Scrolling goes by whole pixels. This is what it still owes, so that a row does not creep away. */
let owedPixels = 0;

/** Where the page cannot scroll far enough, it gets blank room above or below, until nothing on the screen is held. */
function keepingInPlace(anchor, change) {
  const { style } = main;
  if (!anchor) {
    style.minHeight = '';
    style.paddingTop = '';
    return change();
  }
  const wantedTop = anchor.getBoundingClientRect().top - owedPixels;
  change();
  const roomAbove = Number.parseFloat(style.paddingTop) || 0;
  const target = scrollY + anchor.getBoundingClientRect().top - wantedTop - roomAbove;
  if (Math.abs(target + roomAbove - scrollY) >= 1) {
    style.paddingTop = `${Math.max(0, -target)}px`;
    style.minHeight = `${Math.max(0, target) + innerHeight - main.offsetTop}px`;
    scrollTo(scrollX, Math.max(0, target));
  }
  owedPixels = anchor.getBoundingClientRect().top - wantedTop;
}

function show(content) {
  const template = document.createElement('template');
  template.innerHTML = content;
  const held = heldNodes();
  const anchor = held.map((node) => (node instanceof Element ? node : node.parentElement)).find(isOnScreen);
  keepingInPlace(anchor, () => patchChildren(main, template.content, held));
}

let isPaused = false;
let trouble;

function showStatus() {
  const text = trouble ?? (isPaused ? 'Paused' : 'Live');
  // A screen reader speaks each change of this text.
  if (status.textContent !== text) status.textContent = text;
  status.classList.toggle('lost', trouble !== undefined);
  status.classList.toggle('paused', isPaused);
}

function setTrouble(text) {
  trouble = text;
  showStatus();
}

async function refresh() {
  // A process that is suspended or busy leaves the request open, and answers it when it goes on.
  const silence = setTimeout(setTrouble, SILENCE_MS, 'Not responding');
  try {
    const response = await fetch(`/content${location.search}`);
    const content = await response.text();
    if (response.ok && !isPaused) show(content);
    setTrouble(response.ok ? undefined : 'Disconnected');
  } catch {
    setTrouble('Disconnected');
  } finally {
    clearTimeout(silence);
  }
}

async function copy(button) {
  const script = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(script.textContent);
    button.textContent = 'Copied';
  } catch {
    // The browser may refuse, and then the reader's own copy key does it.
    getSelection().selectAllChildren(script);
    button.textContent = 'Selected';
  }
  setTimeout(() => button.replaceChildren('Copy'), COPIED_MS);
}

main.addEventListener('click', ({ target }) => target.matches('.copy') && copy(target));
pause.addEventListener('click', () => {
  isPaused = !isPaused;
  pause.textContent = isPaused ? 'Resume' : 'Pause';
  showStatus();
});

for (;;) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  if (!document.hidden) await refresh();
}
