const markdownTags = new Set('p h1 h2 h3 h4 h5 h6 hr blockquote ul ol li pre code em strong del table tbody tr th td span'.split(' '));
const commentable = /^(p|h\d|pre|table)$/;
const plainText = node => node.text ?? node.children?.map(plainText).join('') ?? '';

/** Draws one node of the server's Markdown tree. wrap may add to each block of text. @param {(node: object, element: Element) => Child} wrap */
function markdown(node, wrap) {
  if (!node.tag) return coloured([[node.class, node.text]]);
  if (node.tag.endsWith('ticked')) return h(`span.tick.${node.tag}`, { role: 'img', 'aria-label': node.tag });
  const children = (node.children ?? []).flatMap(child => markdown(child, wrap));
  if (node.tag === 'a') return h('a', { href: node.href, title: node.href, rel: 'noreferrer', target: '_blank' }, ...children);
  let element = h(markdownTags.has(node.tag) ? node.tag : 'span', { start: node.start }, ...children);
  if (node.tag === 'table') element = h('div.scroll', { tabindex: 0 }, element);
  return node.line && commentable.test(node.tag) ? wrap(node, element) : element;
}

/** A rendered file. beside gives what stands under the block that starts at a line. @param {(line: number) => Child} beside */
function documentCard(doc, canComment, beside = () => null) {
  let first = true;
  const wrap = (node, element) => {
    const box = `comment-${doc.path}:${node.line}`;
    const opener = canComment && commentButton(box, `Comment on line ${node.line}`, first, '+');
    first = false;
    return h('div.block', { id: `line-${doc.path}:${node.line}` }, opener, element, beside(node.line),
      canComment && noteBox(box, 'What should change here?', { path: doc.path, line: node.line, quote: plainText(node) }));
  };
  return h(canComment ? 'section.card.document.commentable' : 'section.card.document', { id: `document-${doc.path}` }, h('p.path', {}, literal(doc.path)),
    h('div.prose', {}, doc.nodes.map(node => markdown(node, wrap))), doc.cut && empty('The rest is too long to show here. Read it in the file.'));
}

/** The small links that lead from a criterion to its tasks and its evidence. */
function criterionLinks(c) {
  const evidence = viewAddress('Evidence', { at: `criterion-${c.id}` }), tests = c.commits.flatMap(commit => commit.tests);
  const chips = [
    c.tasks.map(task => h(`a.chip.${task.done ? 'good' : 'plain'}`, { href: viewAddress('Tasks', { at: `task-${task.line}` }), title: task.title }, `Task ${task.id || task.title}`)),
    c.commits.length > 0 && h('a.chip.good', { href: evidence }, tests.length ? count(tests.length, 'new test') : 'Checks'),
    c.scenarios.map(s => h(`a.chip.${toneOf(s.outcome)}`, { href: evidence, title: s.title }, `Scenario ${s.outcome.replace('-', ' ')}`)),
  ].flat().filter(Boolean);
  return chips.length > 0 && h('p.chips', {}, chips);
}

/** A row of links of which one is current. @param {[string, string][]} choices each is a part of the view and its label. */
const segments = (tab, choices, current) => h('nav.segments', { 'aria-label': `Parts of ${tab}` },
  choices.map(([part, label]) => h('a', { id: `part-${part}`, href: viewAddress(tab, { part }), 'aria-current': part === current && 'page' }, label)));

const specTab = () => need('spec', ({ documents, requirements }) => {
  if (!documents.length) return empty('No document has been written yet.');
  const names = [...new Set(documents.map(doc => doc.name))], current = names.includes(place().part) ? place().part : names[0];
  const criteria = requirements.flatMap(r => r.criteria);
  return [
    segments('Spec', names.map(name => [name, name[0].toUpperCase() + name.slice(1)]), current),
    documents.filter(doc => doc.name === current).map(doc =>
      documentCard(doc, !report, line => criteria.filter(c => c.path === doc.path && c.line === line).map(criterionLinks))),
  ];
});

const pullTab = ({ status: { readiness } }) => need('pull', doc => doc.nodes.length === 0 ? empty('The pull request’s text is written when the work is finished.') : [
  readiness.checks?.length > 0 && card('On the forge', h('p', {}, readiness.reason), facts(readiness.checks.map(c => [c.name, badge(c.state)]))),
  documentCard(doc, false),
]);

