const tabs = new Map([
  ['Timeline', timelineTab], ['Spec', specTab], ['Tasks', tasksTab], ['Diff', diffTab], ['Evidence', evidenceTab],
  ['Advice', adviceTab], ['Pull request', pullTab], ['Cost', costTab],
]);
if (report) tabs.set('Evals', () => need('evals', evalsTab));

/** Where to read what waits for approval. @param {string} [path] */
const requestAddress = path => drawn.wants.document ? viewAddress('Spec', { part: drawn.wants.document }) : viewAddress('Diff', { at: path && `file-${path}` });

/** The address of the view that helps most with a run as it stands. */
function firstView({ status }) {
  if (status.requests.length) return requestAddress();
  return viewAddress(status.state === 'done' && status.pull_request_file ? 'Pull request' : 'Timeline');
}

const requestCard = r => h('div.request', {}, h('strong', {}, r.change), facts([
  ['Why', r.reason], ['Read', joined((r.files ?? []).map(path => h('a', { href: requestAddress(path) }, path)))], ['Instead', r.alternative],
]));

/** The box for an answer or a decision. Text that was typed for another question never fills it. */
function replyForm({ status, wants, notes }) {
  const deciding = status.requests.length > 0, keys = status.requests.map(r => r.key), draft = draftOf('word');
  const about = deciding ? keys.join() : status.question_key;
  const answer = () => act('word', 'answer', { text: typed('word'), shown: [status.question_key] });
  const reject = () => act('word', 'reject', { text: typed('word') || (notes.length ? 'See my notes.' : ''), shown: keys });
  const replaceDraft = kept => () => {
    keepDraft('word', kept);
    draw();
  };
  const asks = deciding || wants.answer;
  return [
    draft?.text && (!asks || draft.about !== about) && h('div.stale', {},
      h('p', {}, 'You wrote this for an earlier question, and it was not sent:'), block(draft.text),
      h('div.actions', {}, asks && button('button.action', 'reuse', 'Use it here', replaceDraft({ ...draft, about })), button('button.action', 'discard', 'Discard it', replaceDraft()))),
    refused('word'), refused('approval'),
    // Other requests and questions get other buttons, so that a key press meant for the old ones is lost.
    asks && h('div.reply', { id: `reply-${about}` },
      textBox('word', wants.answer ? 'Your answer' : 'To reject it, say what should change', wants.answer ? answer : reject, about),
      h('div.actions', {},
        wants.answer && button('button.action.primary', 'answer', 'Answer', answer),
        deciding && [
          button(wants.answer ? 'button.action' : 'button.action.primary', 'approve', 'Approve', () => act('approval', 'approve', { shown: keys })),
          button('button.action', 'reject', 'Reject', reject),
        ])),
  ];
}

/** The buttons that start and stop the run, and that leave it a note. */
function controls({ status, wants, notes, start }) {
  const live = status.state === 'running', asks = status.requests.length > 0 || wants.answer;
  const flags = / (--\w+)$/.exec(wants.command)?.[1];
  const ready = !live && !start.alive && (status.state !== 'done' || notes.length > 0);
  return h('div.actions.controls', {},
    !draftOf('note') && button('button.action', 'open-note', noteLabel(), () => openBox('note')),
    start.alive && !live && h('span.dim', {}, 'Starting…'),
    ready && button(asks || wants.cap ? 'button.action' : 'button.action.primary', 'go-on', [asks ? 'Run again' : 'Go on', flags && ` with ${flags}`], () => act('control', 'run')),
    live && [
      button('button.action', 'pause', 'Stop after the commit', () => act('control', 'pause')),
      button('button.action.danger', 'stop', 'Stop now', () => act('control', 'stop')),
    ]);
}

/** Where the run stands and what it waits for, with the means to give it. */
function standing(view) {
  const { status, wants, notes, start } = view, asks = !report && (status.requests.length > 0 || wants.answer);
  const troubled = ['blocked', 'escalated-to-human'].includes(status.state) || status.next.includes('worktree');
  const capped = wants.cap && status.state === 'paused';
  const approving = status.state === 'needs-approval' && status.requests.length > 0;
  return h(`section.card.needs.${capped ? 'warn' : toneOf(status.state)}`, { id: 'needs' },
    h('h2', {}, capped ? wants.cap : approving ? 'This needs your approval' : status.reason),
    status.questions.length > 0 && h('ul.questions', {}, status.questions.map(q => h('li', {}, q))),
    status.requests.map(requestCard),
    wants.cap && h('p.alert', { id: 'cap' }, 'The run is at a spending cap', !capped && wants.cap !== status.reason && `: ${wants.cap}`,
      '. No answer lifts it: only raising that limit in ', literal('.aes/config.yaml'), ' lets an agent work again.'),
    !report && replyForm(view),
    status.findings.map(f => findingCard(f, findingActions(f))),
    facts([
      ['Cause', status.analysis], ['Tried', status.tried.join('\n')], ['Progress', status.state === 'running' && status.progress],
      [asks ? 'In a terminal' : 'Next', (status.state !== 'running' || report) && status.next && withCommands(status.next)],
      ['Worktree', (troubled || status.requests.length > 0) && status.worktree && literal(status.worktree)],
      [wants.change ? 'Changes asked for' : 'Unread notes', notes.map(note => h('div.note', {}, note))],
    ]),
    start.failure && h('div.alert', { id: 'start-failure', role: 'alert' }, h('strong', {}, wants.command), ' could not go on:', block(start.failure)));
}

function runPage(view) {
  const { status } = view;
  drawn = view;
  // The choice goes into the address, so that the view stays when the run moves on.
  if (!tabs.has(place().tab)) history.replaceState(null, '', firstView(view));
  const { tab } = place(), tokens = status.input_tokens + status.output_tokens;
  const figures = [
    status.branch && h('code', {}, status.branch, status.base && ` → ${status.base}`), status.phase,
    status.tasks.length > 0 && `${status.tasks.filter(t => t.done).length} of ${count(status.tasks.length, 'task')}`,
    count(status.calls, 'call'), tokens > 0 && count(tokens, 'token'), spent(status),
    /^https?:\/\//.test(status.pull_request) && h('a', { href: status.pull_request, rel: 'noreferrer', target: '_blank' }, 'Open the pull request'),
  ];
  return h('article', { id: `page-${status.spec}` },
    h('header', { id: 'head' }, h('div.title', {}, h('h1', {}, status.spec), badge(status.state)), !report && controls(view),
      h('p.figures', {}, figures.filter(Boolean).map(figure => h('span', {}, figure)))),
    refused('control'), noteBox('note', view.wants.change ? 'What should change?' : 'What should the next author know?'),
    standing(view),
    h('nav.tabs', { id: 'tabs', 'aria-label': 'Views' }, [...tabs.keys()].map(name =>
      h('a', { id: `tab-${name.replace(' ', '-')}`, href: viewAddress(name), 'aria-current': name === tab && 'page' },
        name, name === 'Advice' && openAdvice(status).length > 0 && h('span.count.warn', {}, openAdvice(status).length)))),
    h('div', { id: `view-${tab}` }, tabs.get(tab)(view)));
}

