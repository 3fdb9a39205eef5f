/** @param {{label: string, part: number, value: string, tone?: string}[]} rows part is from 0 to 1. */
const bars = rows => h('div.bars', {}, rows.map(row => [
  h('span', {}, row.label),
  svg('svg', { height: 10, 'aria-hidden': 'true' },
    svg('rect', { class: 'track', width: '100%', height: 10, rx: 3 }),
    svg('rect', { class: `bar ${row.tone ?? 'busy'}`, width: `${100 * (row.part || 0)}%`, height: 10, rx: 3 })),
  h('span.dim', {}, row.value),
]));

function costTab({ status }) {
  if (!status.calls) return empty('No agent has been called yet.');
  const size = share => status.cost_usd ? share.cost_usd ?? 0 : share.calls;
  return [
    !status.cost_usd && h('p.dim', {}, 'No cost was reported, so the bars count calls.'),
    h('div.columns', {}, ['phase', 'task', 'role', 'agent'].map(by => {
      const shares = status.spend[`by_${by}`], most = Math.max(...shares.map(size));
      return card(`By ${by}`, bars(shares.map(share => ({ label: share.name, part: size(share) / most, value: `${spent(share)} · ${share.calls}×` }))));
    })),
  ];
}

/** Never passes a partly known cost off as the whole. */
const spent = share => (share.unpriced_calls && share.cost_usd !== null ? 'at least ' : '') + money(share.cost_usd, share.estimated_usd);

function evalsTab(evals) {
  if (!evals.length) return empty('Nothing has been measured yet. Try: aes eval');
  const rate = (label, [count, of], tone) => ({ label, tone, part: count / of, value: `${count} of ${of}` });
  const when = m => new Date(m.time).toLocaleString() + (m.incomplete ? ' (incomplete)' : '');
  return h('div.columns', {}, [['Missed faults', 'misses', 'bad'], ['Good changes blocked', 'false_blocks', 'warn']].map(([title, key, tone]) =>
    card(title, bars(evals.map(m => rate(when(m), m.tallies[0][key], tone))),
      h('h3', {}, 'Latest, by reviewer'), bars(evals.at(-1).tallies.slice(1).map(t => rate(t.name, t[key], tone))))));
}

/** Cuts a title to a width in columns, of which a CJK character takes two. @param {string} title @param {number} columns */
function clip(title, columns) {
  let out = '';
  for (const character of title) {
    if ((columns -= character > '\u2e7f' ? 2 : 1) < 0) return `${out}…`;
    out += character;
  }
  return out;
}

/** Lays groups out in rows. One that names no dependency follows those before it in the list. */
function layout(groups) {
  let before = [], beside = [];
  const nodes = groups.map((group, i) => {
    const joins = group.parallel && groups[i - 1]?.parallel;
    if (!joins) [before, beside] = [beside, []];
    beside.push(i);
    return { ...group, after: group.needs.length ? group.needs : before.filter(other => !groups[other].needs.includes(i)) };
  });
  const depth = node => {
    if (node.row === undefined) {
      node.row = 0; // ends a cycle
      node.row = Math.max(-1, ...node.after.map(i => depth(nodes[i]))) + 1;
    }
    return node.row;
  };
  const widths = [];
  for (const node of nodes) {
    node.column = widths[depth(node)] ?? 0;
    widths[node.row] = node.column + 1;
  }
  return { nodes, widths };
}

function tasksTab({ groups, status }) {
  if (!groups.length) return empty('There is no task list yet.');
  const { nodes, widths } = layout(groups), [W, H, X, Y] = [300, 54, 320, 90], widest = Math.max(...widths.filter(Boolean));
  const x = node => (node.column + (widest - widths[node.row]) / 2) * X + 10, y = node => node.row * Y + 2;
  const edges = nodes.map(node => node.after.map(i => {
    const [x1, y1, x2, y2] = [x(nodes[i]) + W / 2, y(nodes[i]) + H, x(node) + W / 2, y(node)];
    return svg('path', { class: node.needs.length ? 'edge' : 'edge order', d: `M${x1} ${y1}C${x1} ${y1 + 24} ${x2} ${y2 - 24} ${x2} ${y2}m-4 -6l4 6l4 -6` });
  }));
  const boxes = nodes.map(node => {
    const tasks = status.tasks.filter(task => task.group === node.key), done = tasks.filter(task => task.done).length;
    return svg('g', { class: `node ${done === tasks.length ? 'good' : 'plain'}`, transform: `translate(${x(node)} ${y(node)})` },
      svg('title', {}, node.title), svg('rect', { width: W, height: H, rx: 8 }),
      svg('text', { x: 14, y: 23 }, clip(node.title, 36)), svg('text', { x: 14, y: 42, class: 'dim' }, `${done} of ${tasks.length} done`));
  });
  const state = task => task.done ? 'done' : task.held ? 'held' : task.optional ? 'optional' : 'open';
  return [
    card('Task groups', h('div.graph', { tabindex: 0 }, svg('svg', { width: widest * X, height: (widths.length - 1) * Y + H + 4, role: 'img', 'aria-label': 'The task graph' }, edges, boxes)),
      h('p.dim', {}, 'A solid line is a stated dependency, and a dashed one the order of the list.')),
    card('Tasks', table(['State', 'Task', 'Depends on', 'Requirements'], status.tasks.map(task =>
      [badge(state(task)), `${task.id} ${task.title}`, task.depends?.join(', '), task.requirements?.join(', ')]))),
  ];
}

