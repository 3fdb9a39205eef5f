/** A report holds the server's answers about one run, by path. It is null on the live page. */
const report = JSON.parse(document.getElementById('report').textContent || 'null');
/** @type {{spec: string, stamp: string, state: string, reason: string, waits: boolean, done: number, tasks: number, updated: string}[] | undefined} */
let runs;
/** The view of the run that is drawn. */
let drawn;
/** Why the server cannot be reached, while it cannot. @type {string | undefined} */
let lost;
/** Grows when all that was fetched may be out of date. */
let epoch = 0;
/** The server's answers by path, each with the stamp of the run when it was asked. @type {Map<string, {stamp?: string, busy?: boolean, value?: object, error?: string}>} */
const answers = new Map();
const retryAfter = 1500;

/** Where the address points: a run, one of its views, a part of that view, and an element in it. */
function place() {
  const hash = new URLSearchParams(location.hash.slice(1));
  return { run: report?.view.status.spec ?? hash.get('run'), tab: hash.get('tab'), part: hash.get('part'), at: hash.get('at') };
}

/** @param {{run?: string, tab?: string, part?: string, at?: string}} to */
const address = to => `#${new URLSearchParams(Object.entries(to).filter(([, value]) => value))}`;
/** The address of a view of the open run. @param {string} tab @param {{part?: string, at?: string}} [within] */
const viewAddress = (tab, within) => address({ run: place().run, tab, ...within });

/** @param {string} path @param {object} [body] */
async function api(path, body) {
  const response = await fetch(`/api/${path}`, {
    method: body ? 'POST' : 'GET', body: JSON.stringify(body), headers: { Authorization: `Bearer ${localStorage.getItem('token')}` },
  }).catch(() => { throw new Error('aes serve does not answer. Start it again, and open its new address.'); });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

/** Shows a part of the run, and fetches it if the run has moved on. @param {string} part @param {(value: object) => Child} show */
function need(part, show) {
  if (report) return report[part] ? show(report[part]) : empty('This is not in the report.');
  const { run } = place(), path = part === 'evals' ? part : `runs/${encodeURIComponent(run)}/${part}`;
  const fixed = /^(pictures|outputs)\//.test(part);
  const stamp = fixed ? 'fixed' : `${epoch} ${part === 'evals' ? Date.now() >> 12 : runs.find(r => r.spec === run)?.stamp}`;
  if (!answers.has(path)) answers.set(path, {});
  const answer = answers.get(path);
  if (answer.stamp !== stamp && !answer.busy) load(path, answer, stamp);
  if (!answer.value) return answer.error ? empty(answer.error) : h('p.empty.loading', {}, 'Loading…');
  return [answer.error && !lost && h('p.alert', {}, `This may be out of date: ${answer.error}`), show(answer.value)];
}

/** Fetches an answer. After a failure it keeps the old value, and has the next drawing ask again. */
async function load(path, answer, stamp) {
  answer.busy = true;
  try {
    Object.assign(answer, { value: await api(path), error: undefined, stamp, busy: false });
  } catch (error) {
    answer.error = error.message;
    setTimeout(() => {
      answer.busy = false;
      draw();
    }, retryAfter);
  }
  draw();
}

/** Fetches the list of runs, and draws it if it has changed. With expire, the server reads every unfinished run again. */
async function refresh(expire = false) {
  const before = JSON.stringify([runs, lost]);
  try {
    runs = await api(`runs?${new URLSearchParams({ open: place().run ?? '', ...expire && { expire } })}`);
    if (lost) epoch++;
    lost = undefined;
  } catch (error) {
    lost = error.message;
  }
  if (JSON.stringify([runs, lost]) !== before || place().tab === 'Evals') draw();
}

