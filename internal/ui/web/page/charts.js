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
      return card(`By ${by}`, bars(shares.map(share => ({ label: share.name, part: size(share) / most, value: status.cost_usd ? `${spent(share)} · ${share.calls}×` : count(share.calls, 'call') }))));
    })),
  ];
}

/** Never passes a partly known cost off as the whole. */
const spent = share => (share.unpriced_calls && share.cost_usd !== null ? 'at least ' : '') + money(share.cost_usd, share.estimated_usd);

function evalsTab(evals) {
  if (!evals.length) return empty('Nothing has been measured yet. Try: ', literal('aes eval'));
  const rate = (label, [count, of], tone) => ({ label, tone, part: count / of, value: `${count} of ${of}` });
  const when = m => new Date(m.time).toLocaleString([], { month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', hourCycle: 'h23' }) + (m.incomplete ? ' (incomplete)' : '');
  return h('div.columns', {}, [['Missed faults', 'misses', 'bad'], ['Good changes blocked', 'false_blocks', 'warn']].map(([title, key, tone]) =>
    card(title, bars(evals.map(m => rate(when(m), m.tallies[0][key], tone))),
      h('h3', {}, 'Latest, by reviewer'), bars(evals.at(-1).tallies.slice(1).map(t => rate(t.name, t[key], tone))))));
}

