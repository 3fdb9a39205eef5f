const sinceLabels = { all: 'All the work', attempt: 'The latest attempt', decision: 'Since your last decision' };
const lineKinds = { '+': 'add', '-': 'del', '@': 'hunk', ' ': 'same' };
/** How many lines are open at first. A file that is asked about or has a finding is always open. */
const openLines = 1500;

/** The first new line of the test that the address names, by its own name or by its file's. */
function soughtLine(files) {
  const name = /^test-(.+)/.exec(place().at ?? '')?.[1];
  if (!name) return undefined;
  const added = file => file.lines.filter(line => line.op === '+'), own = files.find(file => file.path === name);
  return own ? added(own)[0] : files.flatMap(added).find(line => line.tokens.some(token => token[1].includes(name)));
}

function diffLines(file, findings, sought) {
  const isOn = (line, f) => f.at > 0 && f.at === (f.removed ? line.old : line.new);
  const row = (line, i) => {
    const number = line.new ?? line.old, box = `comment-${file.path}:${line.op}${number}`;
    const quote = () => (line.op === '-' ? '(removed) ' : '') + line.tokens.map(token => token[1]).join('');
    const below = [
      findings.filter(f => isOn(line, f)).map(f => findingCard(f, !f.past && findingActions(f))),
      draftOf(box) && noteBox(box, 'What should change here?', { path: file.path, line: number, quote: quote() }),
    ].flat().filter(Boolean);
    return [
      h(`div.line.${lineKinds[line.op]}`, { id: line === sought && place().at }, h('span.n.old', {}, line.old),
        number && !report ? commentButton(box, `Comment on line ${number}`, i === 1, line.new) : h('span.n', {}, line.new),
        h('span.op', {}, line.op !== '@' && line.op), h('span.code', {}, ...coloured(line.tokens))),
      below.length > 0 && h('div.below', { id: `below-${box}` }, below),
    ];
  };
  return [
    findings.filter(f => !file.lines.some(line => isOn(line, f))).map(f => h('div.below', {}, findingCard({ ...f, at: 0 }, !f.past && findingActions(f)))),
    h('div.diff', {}, file.lines.map(row)),
  ];
}

function diffTab({ status }) {
  const since = Object.hasOwn(sinceLabels, place().part) ? place().part : 'all';
  const inWorktree = path => literal(`${status.worktree}/${path}`);
  return need(`diff/${since}`, ({ since: points, files, more, findings }) => {
    const sought = soughtLine(files);
    let room = openLines;
    const fileCard = file => {
      const own = findings.filter(f => f.path === file.path);
      const open = !file.generated && (file.asked || own.length > 0 || file.lines.includes(sought) || file.lines.length <= room);
      if (open) room -= file.lines.length;
      const head = [
        h('code.what', {}, file.from && file.from !== file.path && `${file.from} → `, file.path),
        h('span.tally', {}, file.asked && status.requests.length > 0 && badge('to approve'), file.generated && badge('lock file'),
          own.length > 0 && h('span.dim', {}, count(own.length, 'finding')), h('span.good', {}, `+${file.added}`), h('span.bad', {}, `−${file.deleted}`)),
      ];
      return h('section.card.file', { id: `card-${file.path}` }, fold(`file-${file.path}`, head, () => [
        diffLines(file, own, sought),
        file.binary && empty('A binary or very large file.'),
        file.withheld ? empty('This file may hold a secret, so it is withheld. Read it at ', inWorktree(file.path))
          : file.cut && empty('The rest is too long to show here. Read it at ', inWorktree(file.path)),
      ], open));
    };
    const elsewhere = since === 'all' ? findings.filter(f => !files.some(file => file.path === f.path)) : [];
    const total = key => files.reduce((sum, file) => sum + file[key], 0);
    return [
      h('div.toolbar', {}, points.length > 1 && segments('Diff', points.map(point => [point, sinceLabels[point]]), since),
        files.length > 0 && h('span.tally.dim', {}, count(files.length + more, 'file'), h('span.good', {}, `+${total('added')}`), h('span.bad', {}, `−${total('deleted')}`))),
      files.length ? files.map(fileCard) : empty('No file has changed. ', h('a', { href: viewAddress('Spec') }, 'Read the spec')),
      more > 0 && empty(`${more} more files are left out. Read them in `, literal(status.worktree)),
      elsewhere.length > 0 && card('Findings elsewhere', elsewhere.map(f => findingCard(f, !f.past && findingActions(f)))),
    ];
  });
}

