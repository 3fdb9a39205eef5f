const report = JSON.parse(document.getElementById('report').textContent || 'null');
/** @type {{spec: string, stamp: string, state: string, done: number, tasks: number}[] | undefined} */
let runs;
/** The server's answers by path, each with the stamp of the run when it was asked. @type {Map<string, {stamp?: string, busy?: boolean, value?: object, error?: string}>} */
const answers = new Map();

const place = () => {
  const hash = new URLSearchParams(location.hash.slice(1));
  return { run: report?.view.status.spec ?? hash.get('run') ?? runs?.[0]?.spec, tab: hash.get('tab') ?? 'Timeline' };
};
const link = (run, tab) => `#${new URLSearchParams({ run, tab })}`;
const say = words => { document.getElementById('notice').textContent = words; };

/** @param {string} path @param {object} [body] */
async function api(path, body) {
  const response = await fetch(`/api/${path}`, {
    method: body ? 'POST' : 'GET', body: JSON.stringify(body), headers: { Authorization: `Bearer ${sessionStorage.getItem('token')}` },
  }).catch(() => { throw new Error('aes serve does not answer. Start it again, and open its new address.'); });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Shows a part of the run, and fetches it if the run has moved on. @param {string} part @param {(value: object) => Child} show */
function need(part, show) {
  if (report) {
    const value = part.split('/').reduce((from, key) => from[key], report);
    return value ? show(value) : empty('This is not in the report.');
  }
  const { run } = place(), path = part === 'evals' ? part : `runs/${encodeURIComponent(run)}/${part}`;
  const stamp = part === 'evals' ? String(Date.now() >> 12) : runs.find(r => r.spec === run)?.stamp ?? 'gone';
  if (!answers.has(path)) answers.set(path, {});
  const answer = answers.get(path);
  if (answer.stamp !== stamp && !answer.busy) {
    answer.busy = true;
    api(path).then(value => ({ value }), error => ({ error: error.message })).then(result => {
      answers.set(path, { stamp, ...result });
      draw();
    });
  }
  return answer.value ? show(answer.value) : empty(answer.error ?? 'Loading…');
}

/** What the run waits for, with the means to give it. */
function needs(status) {
  const deciding = status.state === 'needs-approval' && status.requests.length > 0;
  const asking = ['needs-input', 'escalated-to-human'].includes(status.state);
  const shown = deciding ? status.requests.map(r => r.key) : [status.question_key];
  if (status.state === 'done') return null;
  if (status.state === 'running') return h('p.dim', { id: 'reason' }, status.reason);
  const button = (selector, verb, label) => h(selector, {
    id: verb,
    onclick: async () => {
      const box = document.getElementById('word');
      try {
        say(await api(`runs/${encodeURIComponent(status.spec)}/${verb}`, { text: box.value, shown }));
        box.value = '';
        await refresh();
      } catch (error) {
        say(error.message);
      }
    },
  }, label);
  // Other requests and questions get other buttons, so that a key press meant for the old ones is lost.
  return h(`section.card.needs.${tones[status.state] ?? 'plain'}`, { id: `needs-${status.spec}-${shown.join()}` },
    h('h2', {}, status.reason), status.questions.length > 0 && h('ul', {}, status.questions.map(q => h('li', {}, q))),
    status.requests.map(r => h('div.finding', {}, h('strong', {}, r.change), facts([['Why', r.reason], ['Files', r.files?.join(', ')], ['Instead', r.alternative]]))),
    status.findings.map(findingCard), facts([['Cause', status.analysis], ['Tried', status.tried.join('\n')], ['Next', status.next]]),
    !report && (deciding || asking) && h('div.actions', {},
      deciding && button('button.primary', 'approve', 'Approve'),
      h('textarea', { id: 'word', rows: 1, 'aria-label': deciding ? 'Why you reject it' : 'Your answer', placeholder: deciding ? 'Or say why not' : 'Your answer' }),
      deciding ? button('button', 'reject', 'Reject') : button('button.primary', 'answer', 'Answer')));
}

const tabs = new Map([
  ['Timeline', timelineTab], ['Tasks', tasksTab], ['Diff', () => need('diff', diffTab)],
  ['Evidence', evidenceTab], ['Cost', costTab], ['Evals', () => need('evals', evalsTab)],
]);

function runPage(view) {
  const { status } = view, { tab } = place();
  const figure = (name, value) => h('div', {}, h('span.dim', {}, name), h('strong', {}, value));
  document.title = `${status.spec}: ${status.state} · aes`;
  return [
    h('header', { id: 'head' }, h('h1', {}, status.spec), badge(status.state), h('code.dim', {}, status.branch, status.base && ` → ${status.base}`),
      /^https?:\/\//.test(status.pull_request) && h('a', { href: status.pull_request, rel: 'noreferrer' }, 'Pull request')),
    needs(status),
    h('div.figures', { id: 'figures' }, figure('Phase', status.phase || 'none'), figure('Tasks', `${status.tasks.filter(t => t.done).length} of ${status.tasks.length}`),
      figure('Calls', status.calls), figure('Tokens', (status.input_tokens + status.output_tokens).toLocaleString()), figure('Cost', status.cost_usd === null ? 'unknown' : spent(status))),
    h('nav.tabs', { id: 'tabs', 'aria-label': 'Views' }, [...tabs.keys()].map(name => h('a', { id: `tab-${name}`, href: link(status.spec, name), 'aria-current': name === tab && 'page' }, name))),
    h('div', { id: `view-${tab}` }, (tabs.get(tab) ?? timelineTab)(view)),
  ];
}

function draw() {
  if (!report && !runs) return;
  const { run, tab } = place();
  patch(document.getElementById('runs'), h('nav', {}, runs && [h('p.brand', {}, 'aes'), runs.map(r =>
    h('a', { id: `run-${r.spec}`, href: link(r.spec, tab), 'aria-current': r.spec === run && 'page' },
      h('strong', {}, r.spec), badge(r.state), r.tasks > 0 && h('span.dim', {}, `${r.done}/${r.tasks}`)))]));
  patch(document.getElementById('main'), h('main', {}, run ? need('view', runPage) : [
    empty('No runs yet. Start one with: aes run <spec> -m "what to build"'), need('evals', evalsTab)]));
}

async function refresh() {
  const fresh = await api('runs');
  if (JSON.stringify(fresh) === JSON.stringify(runs) && place().tab !== 'Evals') return;
  runs = fresh;
  draw();
}

async function poll(wasLost) {
  const lost = await refresh().catch(error => error.message);
  if (lost !== wasLost) say(lost ?? '');
  setTimeout(poll, lost ? 5000 : 1000, lost);
}

addEventListener('hashchange', () => {
  say('');
  draw();
});
if (report) draw();
else {
  const token = new URLSearchParams(location.search).get('token');
  if (token) sessionStorage.setItem('token', token);
  history.replaceState(null, '', `/${location.hash}`);
  poll();
}
