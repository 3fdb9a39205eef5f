/** @typedef {Node | string | number | false | null | undefined | Child[]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => void)>} Attributes */

/** Strings become text nodes, never markup. @param {Element} node @param {Attributes} attributes @param {Child[]} children */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') node[name] = value;
    else if (value !== false && value !== undefined) node.setAttribute(name, String(value));
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child);
  }
  return node;
}

/** h('p.note', …) makes an element with classes. @param {string} selector @param {Attributes} attributes @param {Child[]} children */
function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split('.');
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(' ');
  // Without it, a browser may draw kanji in a Chinese font.
  if (children.some(child => typeof child === 'string' && /[\u3040-\u30ff]/.test(child))) node.lang = 'ja';
  return fill(node, attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
const svg = (tag, attributes, ...children) => fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** Makes live's children like fresh's in place, so that focus, scrolling and half-typed text survive. @param {Node} live @param {Node} fresh */
function patch(live, fresh) {
  const wanted = [...fresh.childNodes];
  const ids = new Set(wanted.map(node => node.id));
  for (const node of [...live.childNodes]) if (node.id && !ids.has(node.id)) node.remove();
  let at = live.firstChild;
  for (const node of wanted) {
    if (at?.nodeName !== node.nodeName || at.id !== node.id) {
      live.insertBefore(node, at);
      continue;
    }
    if (node instanceof Element) {
      for (const name of at.getAttributeNames()) if (!node.hasAttribute(name)) at.removeAttribute(name);
      for (const { name, value } of node.attributes) if (at.getAttribute(name) !== value) at.setAttribute(name, value);
      at.onclick = node.onclick;
      patch(at, node);
    } else if (at.nodeValue !== node.nodeValue) at.nodeValue = node.nodeValue;
    at = at.nextSibling;
  }
  while (at) {
    const next = at.nextSibling;
    at.remove();
    at = next;
  }
}

const tones = {
  done: 'good', ok: 'good', passed: 'good', running: 'busy', 'needs-approval': 'warn', 'needs-input': 'warn', note: 'warn', advice: 'warn',
  blocked: 'bad', 'escalated-to-human': 'bad', failed: 'bad', blocking: 'bad', unreadable: 'bad',
};
/** @param {string} state */
const badge = state => h(`span.badge.${tones[state] ?? 'plain'}`, {}, state.replaceAll('-', ' '));
/** @param {number | null} usd */
const money = (usd, estimated = 0) => {
  if (usd === null) return 'cost unknown';
  const billed = `$${(usd - estimated).toFixed(2)}`, covered = `$${estimated.toFixed(2)} (estimate, not billed)`;
  return !estimated ? billed : usd - estimated < 1e-9 ? covered : `${billed} and ${covered}`;
};
/** @param {number} s */
const span = s => s < 1 ? `${Math.round(s * 1000)} ms` : s < 90 ? `${s.toFixed(1)} s` : `${Math.round(s / 60)} min`;
/** @param {string} words */
const empty = words => h('p.empty', {}, words);
/** @param {string} title @param {Child[]} body */
const card = (title, ...body) => h('section.card', {}, h('h2', {}, title), body);
/** @param {string} words */
const block = words => h('pre', { tabindex: 0 }, words);
/** @param {string[]} heads @param {Child[][]} rows */
const table = (heads, rows) => h('table.grid', {},
  h('tr', {}, heads.map(head => h('th', { scope: 'col' }, head))), rows.map(row => h('tr', {}, row.map(cell => h('td', {}, cell)))));
/** Leaves out pairs with no text. @param {[string, string | undefined][]} pairs */
const facts = pairs => h('dl', {}, pairs.filter(pair => pair[1]).map(([name, value]) => [h('dt', {}, name), h('dd', {}, value)]));

