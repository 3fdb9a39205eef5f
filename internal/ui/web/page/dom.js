/** @typedef {Node | string | number | false | null | undefined | Child[]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => void)>} Attributes */

/** Strings become text nodes, never markup. @param {Element} node @param {Attributes} attributes @param {Child[]} children */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function' || name === 'value') node[name] = value;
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
  const wantedIds = new Set(wanted.map(node => node.id));
  const byId = new Map();
  for (const node of [...live.childNodes]) {
    if (node.id && wantedIds.has(node.id)) byId.set(node.id, node);
    else if (node.id) node.remove();
  }
  let at = live.firstChild;
  const removeUpTo = end => {
    while (at !== end) {
      const next = at.nextSibling;
      at.remove();
      at = next;
    }
  };
  for (const node of wanted) {
    const twin = byId.get(node.id);
    byId.delete(node.id);
    if (twin?.parentNode === live) removeUpTo(twin);
    if (at?.nodeName !== node.nodeName || at.id !== node.id) {
      live.insertBefore(node, at);
      continue;
    }
    if (node instanceof Element) patchElement(at, node);
    else if (at.nodeValue !== node.nodeValue) at.nodeValue = node.nodeValue;
    at = at.nextSibling;
  }
  removeUpTo(null);
}

/** @param {Element} live @param {Element} fresh */
function patchElement(live, fresh) {
  for (const name of live.getAttributeNames()) if (!fresh.hasAttribute(name) && name !== 'style') live.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (live.getAttribute(name) !== value) live.setAttribute(name, value);
  for (const handler of ['onclick', 'oninput', 'onkeydown']) live[handler] = fresh[handler];
  if (fresh.matches('textarea, input') && live.value !== fresh.value) live.value = fresh.value;
  patch(live, fresh);
}

const tones = new Map(Object.entries({
  good: ['done', 'ok', 'passed', 'ready', 'merged'],
  busy: ['running', 'working', 'sent to be fixed'],
  warn: ['needs-approval', 'needs-input', 'note', 'advice', 'waits', 'flaky', 'broken', 'to approve'],
  bad: ['blocked', 'escalated-to-human', 'failed', 'blocking', 'unreadable', 'stuck', 'reproduced'],
}).flatMap(([tone, states]) => states.map(state => [state, tone])));
/** @param {string} state */
const toneOf = state => tones.get(state) ?? 'plain';
/** @param {string} state */
const badge = state => h(`span.badge.${toneOf(state)}`, {}, state === 'escalated-to-human' ? 'escalated' : state.replaceAll('-', ' '));
/** @param {number | null} usd */
const money = (usd, estimated = 0) => {
  if (usd === null) return 'cost unknown';
  const billed = `$${(usd - estimated).toFixed(2)}`, covered = `$${estimated.toFixed(2)} (estimate, not billed)`;
  return !estimated ? billed : usd - estimated < 1e-9 ? covered : `${billed} and ${covered}`;
};
/** @param {number} s */
const duration = s => s < 1 ? `${Math.round(s * 1000)} ms` : s < 90 ? `${s.toFixed(1)} s` : `${Math.round(s / 60)} min`;
/** @param {number} n @param {string} noun */
const count = (n, noun) => `${n.toLocaleString()} ${noun}${n === 1 ? '' : 's'}`;
/** @param {Child[]} words */
const empty = (...words) => h('p.empty', {}, words);
/** @param {string} title @param {Child[]} body */
const card = (title, ...body) => h('section.card', {}, h('h2', {}, title), body);
/** @param {string} words */
const block = words => h('pre', { tabindex: 0 }, words);
/** A path or a command, which one click selects. @param {string} words */
const literal = words => h('code.literal', {}, words);
/** Words in which each command of aes is set as code. @param {string} words */
const withCommands = words => words.split(/(\baes (?:run|answer|approve|reject|stop|clean|review|status) .*?)(?=[,;] |$)/).map((part, i) => i % 2 ? literal(part) : part);
/** Leaves out pairs with no value. @param {[string, Child][]} pairs */
const facts = pairs => {
  const given = pairs.filter(([, value]) => value && value.length !== 0);
  return given.length > 0 && h('dl', {}, given.map(([name, value]) => [h('dt', {}, name), h('dd', {}, value)]));
};
/** @param {Child[]} items */
const joined = (items, between = ', ') => items.map((item, i) => i ? [between, item] : item);
/** @param {[string, string][]} tokens each is a class of colour and a text. */
const coloured = tokens => tokens.map(([kind, words]) => kind ? h(`span.${kind}`, {}, words) : words);

/** The folds that a person has opened or closed, by run and id. @type {Map<string, boolean>} */
const turned = new Map();

/** A disclosure whose body is built only while it is open. @param {string} id @param {Child} head @param {() => Child} body */
function fold(id, head, body, openAtFirst = false) {
  const key = `${place().run} ${id}`, open = turned.get(key) ?? (openAtFirst || place().at === id);
  const onclick = () => {
    turned.set(key, !open);
    draw();
  };
  return [h('button.fold', { id, 'aria-expanded': String(open), onclick }, head), open && h('div.body', {}, body())];
}

