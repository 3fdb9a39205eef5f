/** Half-typed texts by run and box. They outlive a visit to another run, and a reload. */
const drafts = report ? {} : JSON.parse(sessionStorage.getItem('drafts') ?? '{}');
/** Set while an action is on its way, so that no second one is sent. */
let sending = false;
/** The last action that was refused, which is shown beside its box. @type {{box: string, message: string} | undefined} */
let refusal;
/** The last action that was done, until its run changes state. @type {{run: string, state: string, words: string} | undefined} */
let receipt;

/** @param {string} box @returns {{text: string, about?: string} | undefined} */
const draftOf = box => drafts[`${place().run} ${box}`];

/** @param {string} box @param {{text: string, about?: string} | undefined} draft */
function keepDraft(box, draft, run = place().run) {
  drafts[`${run} ${box}`] = draft;
  sessionStorage.setItem('drafts', JSON.stringify(drafts));
}

/** Sends an action for the open run. Once it is done, the text of its box is dropped. @param {string} box @param {string} verb @param {object} body */
async function act(box, verb, body = {}) {
  const { run } = place();
  if (sending) return;
  sending = true;
  refusal = undefined;
  draw();
  let words;
  try {
    words = await api(`runs/${encodeURIComponent(run)}/${verb}`, body);
    keepDraft(box, undefined, run);
  } catch (error) {
    refusal = { box: `${run} ${box}`, message: error.message };
  }
  await refresh();
  if (words) {
    const given = { run, words, state: runs.find(r => r.spec === run)?.state };
    receipt = given;
    setTimeout(() => {
      if (receipt === given) receipt = undefined;
      draw();
    }, 4000);
  }
  epoch++;
  sending = false;
  draw();
}

/** A button that ignores the second click of a double click, which could land on what has taken its place. @param {() => void} press */
const button = (selector, id, label, press) => h(selector, {
  id, type: 'button', 'aria-disabled': sending && 'true', onclick: event => { if (event.detail < 2) press(); },
}, label);

/** @param {string} box */
const refused = box => refusal?.box === `${place().run} ${box}` && h('p.alert', { role: 'alert' }, refusal.message);

/** A box whose text is kept. about is the question that the text is written for. Ctrl-Enter sends it. */
function textBox(box, label, send, about = '') {
  const draft = draftOf(box);
  return h('textarea', {
    id: box, rows: 2, 'aria-label': label, placeholder: label, value: (draft?.about ?? '') === about ? draft?.text ?? '' : '',
    oninput: event => keepDraft(box, { text: event.target.value, about }),
    onkeydown: event => { if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && !event.isComposing) send(); },
  });
}

/** @param {string} box */
const typed = box => document.getElementById(box)?.value ?? '';

/** What a note is called, since one for a finished run starts new work. */
const noteLabel = () => drawn.wants.change ? 'Request a change' : 'Leave a note';

/** Opens a box, and puts the cursor in it. @param {string} box */
function openBox(box) {
  keepDraft(box, draftOf(box) ?? { text: '' });
  draw();
  document.getElementById(box)?.focus();
}

/** The box for a note, while it is open. @param {string} box @param {{path?: string, line?: number, quote?: string}} about */
function noteBox(box, label, about = {}) {
  if (!draftOf(box)) return null;
  const send = () => act(box, 'note', { ...about, text: typed(box) });
  const cancel = () => {
    keepDraft(box, undefined);
    draw();
  };
  return h('div.note-box', { id: `${box}-form` }, textBox(box, label, send), refused(box),
    h('div.actions', {}, button('button.action.primary', `${box}-send`, noteLabel(), send), button('button.action', `${box}-cancel`, 'Cancel', cancel)));
}

/** The button that opens a comment on a line. Tab reaches the first of a file, and the arrow keys the others. */
function commentButton(box, label, first, ...face) {
  const onkeydown = event => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    const all = [...document.querySelectorAll('.comment-on')];
    all[all.indexOf(event.target) + step]?.focus();
    event.preventDefault();
  };
  return h('button.comment-on', { type: 'button', tabindex: first ? 0 : -1, title: label, 'aria-label': label, onclick: () => openBox(box), onkeydown }, face);
}

