/** The ids of the folds that a person has turned. @type {Set<string>} */
const turned = new Set();

/** A disclosure whose body is built only while it is open. @param {string} id @param {Child} head @param {() => Child} body */
function fold(id, head, body, openAtFirst = false) {
  const open = turned.has(id) !== openAtFirst;
  const onclick = () => {
    if (!turned.delete(id)) turned.add(id);
    draw();
  };
  return [h('button.fold', { id, 'aria-expanded': String(open), onclick }, head), open && h('div.body', {}, body())];
}

function findingCard(f) {
  const state = f.past ? 'earlier round' : f.blocking ? 'blocking' : 'advice';
  return h(`div.finding.${tones[state] ?? 'plain'}`, {},
    h('p', {}, badge(state), ' ', h('strong', {}, f.title), ' ', h('span.dim', {}, [f.rule, !f.at && f.path && f.path + (f.line ? `:${f.line}` : '')].filter(Boolean).join(' · '))),
    !f.at && f.quote && block(f.quote),
    facts([['When', f.trigger], ['Then', f.consequence], ['Fix', f.fix], ['Options', f.options?.join('\n')], ['Not blocking', f.demoted]]),
    f.output && block(f.output));
}

function timelineTab({ events, earlier, status }) {
  const longest = Math.max(...events.map(e => e.seconds), 0.001), stretches = [];
  for (const e of events) {
    if (stretches.at(-1)?.[0].unit === e.unit) stretches.at(-1).push(e);
    else stretches.push([e]);
  }
  const row = e => {
    const open = e.type === 'call-start', verdict = ['verify', 'review', 'commit', 'approved'].includes(e.type);
    const tone = e.failed ? 'bad' : e.call ? 'busy' : verdict ? 'good' : 'plain';
    const head = [
      h('time.dim', {}, new Date(e.time).toLocaleTimeString([], { hourCycle: 'h23' })), h(`span.dot.${tone}`, {}),
      h('span.what', {}, e.call && h('strong', {}, `${e.call.role} `), e.text,
        e.call && h('span.dim', {}, ` · ${e.call.provider}`, e.call.usage?.cost_usd > 0 && ` · ${money(e.call.usage.cost_usd, e.call.usage.estimated_usd)}`)),
      svg('svg', { width: 90, height: 6, 'aria-hidden': 'true' }, svg('rect', { class: `bar ${tone}`, width: e.seconds && 2 + 88 * e.seconds / longest, height: 6, rx: 3 })),
      h('span.dim.took', {}, open ? (status.state === 'running' ? 'working' : 'cut short') : e.seconds > 0 && span(e.seconds)),
    ];
    const body = e.call ? () => need(`calls/${e.call.n}`, x => h('div.columns', {},
      h('div', {}, h('h3', {}, 'Prompt'), block(x.prompt)), h('div', {}, h('h3', {}, 'Answer'), block(x.reply || 'None.')))) : e.findings && (() => e.findings.map(findingCard));
    return h('li', { id: `event-${e.id}` }, body ? fold(`open-${e.id}`, head, body) : h('div.row', {}, head));
  };
  return h('div.card.timeline', {}, earlier > 0 && empty(`${earlier} earlier events are left out. See them with: aes log ${status.spec}`),
    stretches.map(stretch => h('section', { id: `from-${stretch[0].id}` }, h('h2', {}, stretch[0].unit || 'run'), h('ol', {}, stretch.map(row)))));
}

function diffTab({ files, more, notes }) {
  if (!files.length) return empty('Nothing has changed yet.');
  const on = (line, n) => n.at > 0 && n.at === (n.removed ? line.old : line.new);
  const kinds = { '+': 'add', '-': 'del', '@': 'hunk', ' ': 'same' };
  const elsewhere = notes.filter(n => !files.some(file => file.path === n.path));
  // Files with findings come first. The spec and the lessons, which live in dot folders, come last.
  const rank = file => notes.some(n => n.path === file.path) ? 0 : file.path.startsWith('.') ? 2 : 1;
  const ordered = files.toSorted((a, b) => rank(a) - rank(b));
  let budget = 1500;
  return [
    ordered.map(file => {
      const own = notes.filter(n => n.path === file.path);
      const head = [h('code.what', {}, file.from && file.from !== file.path && `${file.from} → `, file.path),
        own.length > 0 && h('span.dim', {}, own.length === 1 ? '1 finding' : `${own.length} findings`), h('span.good', {}, `+${file.added}`), h('span.bad', {}, `−${file.deleted}`)];
      return h('section.card.file', {}, fold(`file-${file.path}`, head, () => [
        own.filter(n => !file.lines.some(line => on(line, n))).map(n => findingCard({ ...n, at: 0 })),
        h('table.diff', {}, file.lines.map(line => [
          h(`tr.${kinds[line.op]}`, {}, h('td.n', {}, line.old), h('td.n', {}, line.new), h('td.op', {}, line.op !== '@' && line.op), h('td.code', {}, line.text)),
          own.filter(n => on(line, n)).map(n => h('tr', {}, h('td', { colspan: 4 }, findingCard(n)))),
        ])),
        file.binary && empty('A binary or very large file.'), file.cut && empty('The rest is too long to show here. Read it in the worktree.'),
      ], (budget -= file.lines.length) > 0 || own.length > 0));
    }),
    more > 0 && empty(`${more} more files are left out. Read them in the worktree.`),
    elsewhere.length > 0 && card('Findings elsewhere', elsewhere.map(findingCard)),
  ];
}

function evidenceTab({ status: { evidence }, trace }) {
  const state = c => c.skipped ? 'skipped' : c.known ? 'known failure' : c.class ? 'failed' : c.no_tests ? 'no tests' : c.flaky ? 'flaky' : 'passed';
  return [
    card('Latest checks', evidence.checks.length ? evidence.checks.map((c, i) => fold(`check-${i}`,
      [badge(state(c)), h('code.what', {}, c.command), h('span.dim', {}, `exit ${c.exit_code} · ${span(c.duration / 1e9)}`)],
      () => block(c.output || 'It printed nothing.'))) : empty('No check has run yet.')),
    card('Requirement trace', trace.length ? table(['Requirement', 'Tasks', 'Commits', 'New tests', 'Tasks passed review by'],
      trace.map(t => [t.requirement, ...[t.tasks, t.commits, t.tests, t.reviewers].map(list => list.join(', ') || 'none')])) : empty('No task cites a requirement yet.')),
    evidence.checklist?.stages.map(stage => card(`Checklist: ${stage.name}`,
      h('div.checklist', {}, stage.items.map(item => [badge(item.state), h('strong', {}, item.name), h('span', {}, item.detail)])))),
  ];
}

