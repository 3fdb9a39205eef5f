/** The words that the list of runs is filtered by. */
let filter = '';
/** The address whose element has been scrolled to. */
let arrivedAt;

const shelves = [
  ['Needs you', r => r.waits],
  ['Working', r => r.state === 'running'],
  ['Can go on', r => !r.waits && !['running', 'done'].includes(r.state)],
  ['Done', r => r.state === 'done'],
];
const waiting = () => runs?.filter(r => r.waits).length ?? 0;
const needsYou = () => waiting() === 0 ? 'Nothing needs you' : `${count(waiting(), 'run')} ${waiting() === 1 ? 'needs' : 'need'} you`;

/** @param {string} time */
function when(time) {
  const date = new Date(time), today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], today ? { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } : { month: 'short', day: 'numeric' });
}

/** The runs by what they need, under a filter. */
function runList() {
  const words = filter.toLowerCase().split(/\s+/);
  const matching = runs.filter(r => words.every(word => `${r.spec} ${r.state} ${r.state.replaceAll('-', ' ')}`.toLowerCase().includes(word)));
  const oninput = event => {
    filter = event.target.value;
    draw();
  };
  const row = r => h('a.run', { id: `run-${r.spec}`, href: address({ run: r.spec }), 'aria-current': r.spec === place().run && 'page' },
    h('strong', {}, r.spec), badge(r.state), h('span.reason', {}, r.reason),
    h('span.progress', {}, r.tasks > 0 && `${r.done}/${r.tasks}`), h('time', {}, when(r.updated)));
  return [
    h('input', { id: 'filter', type: 'search', placeholder: 'Filter by name or state', 'aria-label': 'Filter by name or state', value: filter, oninput }),
    shelves.map(([title, holds], i) => {
      const held = matching.filter(holds);
      return held.length > 0 && h('section.shelf', { id: `shelf-${i}` }, h('h2', {}, title, h('span.count', {}, held.length)), h('div.rows', {}, held.map(row)));
    }),
    matching.length === 0 && empty('No run matches.'),
  ];
}

function home() {
  if (!runs.length) return empty('No runs yet. Start one with: ', literal('aes run <spec> -m "what to build"'));
  return [h('h1', {}, needsYou()), runList()];
}

function livePage() {
  const { run, tab } = place();
  const top = h('div.top', { id: 'top' }, h('a.brand', { href: '#', tabindex: -1 }, 'aes'),
    h('a', { id: 'all-runs', href: '#', 'aria-current': tab !== 'Evals' && 'page' }, 'Runs', waiting() > 0 && h('span.count.warn', { title: needsYou() }, waiting())),
    h('a', { id: 'evals', href: address({ tab: 'Evals' }), 'aria-current': tab === 'Evals' && 'page' }, 'Evals'));
  const warning = lost && h('p', { id: 'lost', role: 'alert' }, lost, runs && ' What you see is no longer live.');
  const frame = (...parts) => [h('div.banner', { id: 'banner' }, top, warning), h('div.frame', { id: 'frame' }, parts)];
  if (!runs) return frame();
  if (tab === 'Evals') return frame(h('main.narrow', { id: 'measurements' }, h('h1', {}, 'Evals'), need('evals', evalsTab)));
  if (!run) return frame(h('main.narrow', { id: 'home' }, home()));
  // The list comes last, so that Tab reaches the run first.
  return frame(h('main', { id: 'main' }, need('view', runPage)), h('nav', { id: 'runs', 'aria-label': 'Runs' }, runList()));
}

/** Scrolls once to what a new address names, as soon as it is there. */
function arrive() {
  if (arrivedAt === location.hash || document.querySelector('.loading')) return;
  arrivedAt = location.hash;
  document.querySelector('#runs [aria-current]')?.scrollIntoView({ block: 'nearest' });
  document.getElementById(place().at)?.scrollIntoView({ block: 'start' });
}

function draw() {
  patch(document.getElementById('app'), h('div', {}, report ? h('div.frame', {}, h('main', { id: 'main' }, runPage(report.view))) : livePage()));
  const { run, at } = place(), state = report?.view.status.state ?? runs?.find(r => r.spec === run)?.state;
  document.getElementById(at)?.classList.add('target');
  document.title = `${waiting() ? `(${waiting()}) ` : ''}${run && state ? `${run}: ${state} · ` : ''}aes`;
  if (receipt && (receipt.run !== run || receipt.state !== state)) receipt = undefined;
  const notice = document.getElementById('notice'), words = receipt?.words ?? '';
  if (notice.textContent !== words) notice.textContent = words;
  if (report || runs) arrive();
}

async function poll(expire) {
  await refresh(expire);
  setTimeout(poll, document.hidden ? 5000 : 1000);
}

addEventListener('hashchange', event => {
  const runOf = url => new URLSearchParams(new URL(url).hash.slice(1)).get('run');
  if (runOf(event.oldURL) !== runOf(event.newURL)) scrollTo(0, 0);
  turned.delete(`${place().run} ${place().at}`);
  draw();
});
if (report) draw();
else {
  // The token is kept for this address's origin, so that a link opens in a new tab. It is void once the server ends.
  const token = new URLSearchParams(location.search).get('token');
  if (token) localStorage.setItem('token', token);
  history.replaceState(null, '', `/${location.hash}`);
  draw();
  poll(true);
}
