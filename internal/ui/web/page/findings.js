/** @param {object} f a finding. With at, it stands under the line that it quotes. @param {Child} [actions] */
function findingCard(f, actions) {
  const state = f.dismissed || drawn.handled[f.id] === 'dismissed' ? 'dismissed' : f.past ? 'earlier round' : f.blocking ? 'blocking' : 'advice';
  const where = !f.at && f.path && h('a', { href: viewAddress('Diff', { at: `file-${f.path}` }) }, f.path, f.line > 0 && `:${f.line}`);
  return h(`div.finding.${toneOf(state)}`, {},
    h('p.finding-title', {}, badge(state), f.reproduced && badge(f.past ? 'was reproduced' : 'reproduced'), drawn.handled[f.id] === 'sent' && badge('sent to be fixed'),
      h('strong', {}, f.title), h('span.dim', {}, joined([f.rule, where].filter(Boolean), ' · '))),
    !f.at && f.quote && block(f.quote),
    facts([
      ['When', f.trigger], ['Then', f.consequence], ['Fix', f.fix], ['Options', f.options?.join('\n')], ['Not blocking', f.demoted],
      ['Probe', f.probe?.run && [literal(f.probe.run), f.probe_output && block(f.probe_output)]], ['Not reproduced', f.not_reproduced],
      ['The author', f.response && [f.response === 'declined' ? 'Declined it. ' : 'Left it for a follow-up. ', f.reason]],
    ]),
    f.output && block(f.output), f.output && f.log && h('p.dim.small', {}, 'The whole output is in ', literal(f.log)),
    actions);
}

/** The buttons that dismiss a reviewer's finding, with one that sends it to be fixed if it is only advice. */
function findingActions(f) {
  if (report || f.dismissed || drawn.handled[f.id] || f.blocking && !f.proved) return null;
  const box = `finding-${f.id}`, dismiss = as => () => act(box, 'dismiss', { finding: f.id, as });
  const fix = () => act(box, 'note', { path: f.path, line: f.line, quote: f.quote, text: [`Fix ${f.id}: ${f.title}`, f.consequence, f.fix].filter(Boolean).join('\n') });
  return [refused(box), h('div.actions', {},
    !f.blocking && button('button.action', `fix-${f.id}`, 'Send to be fixed', fix),
    button('button.action.quiet', `wontfix-${f.id}`, 'Dismiss: not worth fixing', dismiss('wontfix')),
    button('button.action.quiet', `wrong-${f.id}`, 'Dismiss: it is wrong', dismiss('wrong')))];
}

/** The advice that nobody has dismissed. */
const openAdvice = status => status.advice.filter(f => drawn.handled[f.id] !== 'dismissed');

function adviceTab({ status }) {
  if (!status.advice.length) return empty('No advice is open.');
  return h('div.advice', {}, status.advice.map(f => findingCard(f, findingActions(f))));
}

