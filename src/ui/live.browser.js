// Keeps the page current. It patches the document in place, so open plans, focus and selected text survive.
const POLL_MS = 1000;

function patch(node, wanted) {
  if (node.isEqualNode(wanted)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.data = wanted.data;
    return;
  }
  for (const { name } of [...node.attributes])
    if (name !== 'open' && !wanted.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (name !== 'open') node.setAttribute(name, value);
  patchChildren(node, wanted);
}

function patchChildren(parent, wanted) {
  const children = [...wanted.childNodes];
  const ids = new Set(children.map(({ id }) => id));
  for (const child of [...parent.children]) if (child.id && !ids.has(child.id)) child.remove();
  children.forEach((child, i) => {
    const present = parent.childNodes[i];
    if (present?.nodeName === child.nodeName && present.id === child.id) patch(present, child);
    else parent.insertBefore(child, present ?? null);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

async function refresh() {
  const response = await fetch(`/content${location.search}`);
  if (!response.ok) throw new Error(response.statusText);
  const template = document.createElement('template');
  template.innerHTML = await response.text();
  patchChildren(document.querySelector('main'), template.content);
}

const status = document.querySelector('.status');
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  if (document.hidden) continue;
  const isLive = await refresh().then(
    () => true,
    () => false,
  );
  if (status.classList.contains('lost') === isLive) {
    status.classList.toggle('lost');
    status.textContent = isLive ? 'Live' : 'Disconnected';
  }
}
