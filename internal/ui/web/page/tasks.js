/** Sorts groups into stages, each of which follows the one before. A group that names no dependency follows those before it in the list. */
function stages(groups) {
  let before = [], beside = [];
  const nodes = groups.map((group, i) => {
    const joins = group.parallel && groups[i - 1]?.parallel;
    if (!joins) [before, beside] = [beside, []];
    beside.push(i);
    return { group, after: group.needs.length ? group.needs : before.filter(other => !groups[other].needs.includes(i)) };
  });
  const depth = node => {
    if (node.row === undefined) {
      node.row = 0; // ends a cycle
      node.row = Math.max(-1, ...node.after.map(i => depth(nodes[i]))) + 1;
    }
    return node.row;
  };
  const rows = [];
  for (const node of nodes) (rows[depth(node)] ??= []).push(node.group);
  return rows.filter(Boolean);
}

function tasksTab({ groups, status }) {
  if (!groups.length) return empty('There is no task list yet.');
  const tasksOf = group => status.tasks.filter(task => task.group === group.key);
  const stateOf = group => group.state || (tasksOf(group).every(task => task.done || task.optional) && tasksOf(group).some(task => task.done) ? 'done' : 'open');
  const node = group => {
    const tasks = tasksOf(group), done = tasks.filter(task => task.done).length;
    return h(`a.node.${toneOf(stateOf(group))}`, { href: viewAddress('Tasks', { at: `task-${tasks[0]?.line}` }) },
      h('strong', {}, group.title),
      h('span.dim.small', {}, badge(stateOf(group)), ` ${done} of ${tasks.length} done`, group.attempts > 1 && ` · ${group.attempts} attempts`),
      group.needs.length > 0 && h('span.dim.small', {}, `Needs ${group.needs.map(i => tasksOf(groups[i])[0]?.id || groups[i].title).join(', ')}`));
  };
  const row = task => {
    const group = groups.find(g => g.key === task.group);
    const state = task.done ? 'done' : task.held ? 'held' : task.optional ? 'optional' : group?.state || 'open';
    const cited = (task.requirements ?? []).map(id => h('a', { href: viewAddress('Evidence', { at: `criterion-${id}` }) }, id));
    const about = [cited.length > 0 && ['Meets ', joined(cited)], task.depends?.length > 0 && `Needs ${task.depends.join(', ')}`, task.held].filter(Boolean);
    return h('li', { id: `task-${task.line}` }, badge(state), h('span', {}, `${task.id} ${task.title}`), h('span.dim.small', {}, joined(about, ' · ')));
  };
  return [
    card('Task groups', h('ol.graph', {}, stages(groups).map(stage => h('li', {}, stage.map(node))))),
    card('Tasks', h('ul.tasks', {}, status.tasks.map(row))),
  ];
}

