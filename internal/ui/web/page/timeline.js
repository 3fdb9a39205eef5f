/** A text that may have been cut, with the file that has all of it. @param {{text: string, whole: string}} excerpt */
const excerptBlock = (excerpt, otherwise) => [block(excerpt.text || otherwise), excerpt.whole && h('p.dim.small', {}, 'The whole text is in ', literal(excerpt.whole))];

function checkState(c) {
  if (c.skipped) return 'skipped';
  if (c.known) return 'known failure';
  if (c.class) return 'failed';
  return c.no_tests ? 'no tests' : c.flaky ? 'flaky' : 'passed';
}

/** A check, which opens to what it printed. @param {string} id */
const checkFold = (id, c, openAtFirst) => fold(id,
  [badge(checkState(c)), h('code.what', {}, c.command), h('span.dim.small', {}, `exit ${c.exit_code} · ${duration(c.duration / 1e9)}`)],
  () => need(`outputs/${c.key}`, output => excerptBlock(output, c.skipped ? 'It was not run.' : 'It printed nothing.')), openAtFirst);

function eventBody(e) {
  if (e.call) {
    return () => need(`calls/${e.call.n}`, ({ prompt, reply }) => h('div.columns', {},
      h('div', {}, h('h3', {}, 'Prompt'), excerptBlock(prompt, 'None.')), h('div', {}, h('h3', {}, 'Answer'), excerptBlock(reply, 'None.'))));
  }
  if (!e.checks && !e.findings) return null;
  return () => [e.checks?.map((c, i) => checkFold(`check-${e.id}-${i}`, c, e.checks.length === 1 && !e.findings)), e.findings?.map(f => findingCard(f))];
}

function timelineTab({ events, earlier, status }) {
  const longest = Math.max(...events.map(e => e.seconds), 0.001), stretches = [];
  for (const e of events) {
    if (stretches.at(-1)?.[0].unit === e.unit) stretches.at(-1).push(e);
    else stretches.push([e]);
  }
  const row = e => {
    const unfinished = e.type === 'call-start', verdict = ['verify', 'review', 'commit', 'approved'].includes(e.type);
    const tone = e.failed ? 'bad' : e.call ? 'busy' : verdict ? 'good' : 'plain';
    const head = [
      h('time.dim', {}, new Date(e.time).toLocaleTimeString([], { hourCycle: 'h23' })), h(`span.dot.${tone}`, {}),
      h('span.what', {}, e.call && h('strong', {}, `${e.call.role} `), e.text,
        e.call && h('span.dim', {}, ` · ${e.call.provider}`, e.call.usage?.cost_usd > 0 && ` · ${money(e.call.usage.cost_usd, e.call.usage.estimated_usd)}`)),
      svg('svg', { width: 90, height: 6, 'aria-hidden': 'true' }, svg('rect', { class: `bar ${tone}`, width: e.seconds && 2 + 88 * e.seconds / longest, height: 6, rx: 3 })),
      h('span.dim.took', {}, unfinished ? (e.working ? 'working' : 'cut short') : e.seconds > 0 && duration(e.seconds)),
    ];
    const body = eventBody(e);
    return h('li', { id: `event-${e.id}` }, body ? fold(`open-${e.id}`, head, body) : h('div.row', {}, head));
  };
  return h('div.card.timeline', {}, earlier > 0 && empty(`${earlier} earlier events are left out. See them with: `, literal(`aes log ${status.spec}`)),
    stretches.map(stretch => h('section', { id: `from-${stretch[0].id}` }, h('h2', {}, stretch[0].unit || 'run'), h('ol', {}, stretch.map(row)))));
}

