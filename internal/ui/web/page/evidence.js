function screenshot(scenario, file) {
  const key = `${place().run} ${file}`;
  const onclick = () => {
    turned.set(key, !turned.get(key));
    draw();
  };
  return need(`pictures/${file}`, src => h('button.screenshot', { type: 'button', title: 'Enlarge', 'aria-pressed': String(!!turned.get(key)), onclick },
    h('img', { src, alt: `A screenshot of the scenario: ${scenario.title}` })));
}

const scenarioFold = (id, s) => [
  fold(id, [badge(s.outcome), h('span.what', {}, s.title)],
    () => [s.why && h('p', {}, s.why), block(`$ ${s.command}\n${s.output || (s.outcome === 'not-run' ? 'It has not been run on this code.' : 'It printed nothing.')}`)], s.outcome === 'failed'),
  s.screenshots.length > 0 && h('div.screenshots', {}, s.screenshots.map(file => screenshot(s, file))),
];

function criterionRow(c) {
  const tests = c.commits.filter(commit => commit.tests.length).map(commit => h('div', {},
    joined(commit.tests.map(name => h('a', { href: viewAddress('Diff', { at: `test-${name}` }) }, name))), h('span.dim', {}, ` (${commit.before})`)));
  return h('div.criterion', { id: `criterion-${c.id}` },
    h('p', {}, h('a.id', { href: viewAddress('Spec', { part: 'requirements', at: `line-${c.path}:${c.line}` }) }, c.id), ' ',
      ...c.text.split(/`([^`\n]+)`/).map((part, i) => i % 2 ? h('code', {}, part) : part)),
    facts([
      ['Tasks', c.tasks.length ? c.tasks.map(task => h('div', {},
        h('a', { href: viewAddress('Tasks', { at: `task-${task.line}` }) }, `${task.id} ${task.title}`), !task.done && h('span.dim', {}, ' (open)'))) : 'None cites it.'],
      ['Commits', joined(c.commits.map(commit => h('code', { title: commit.title }, commit.id)))],
      ['New tests', tests],
      ['Scenarios', c.scenarios.map((s, i) => scenarioFold(`scenario-${c.id}-${i}`, s))],
      ['Checks', c.commits.at(-1)?.checks.map((check, i) => checkFold(`check-${c.id}-${i}`, check))],
    ]));
}

const requirementCard = r => h('section.card', { id: r.criteria.some(c => c.id === r.id) ? undefined : `criterion-${r.id}` },
  h('h2', {}, `Requirement ${r.id}`, r.title && r.title !== r.id && `: ${r.title}`),
  r.criteria.map(criterionRow), r.reviewers.length > 0 && h('p.dim.small', {}, `Its tasks passed review by ${r.reviewers.join(', ')}.`));

function evidenceTab({ status: { evidence }, checks }) {
  return [
    card('Latest checks', checks.length ? checks.map((c, i) => checkFold(`check-${i}`, c)) : empty('No check has run yet.')),
    need('spec', ({ requirements }) => requirements.map(requirementCard)),
    evidence.checklist?.stages.map(stage => card(`Checklist: ${stage.name}`,
      h('ul.checklist', {}, stage.items.map(item => h('li', {}, badge(item.state), h('strong', {}, item.name), h('span', {}, item.detail)))))),
  ];
}

