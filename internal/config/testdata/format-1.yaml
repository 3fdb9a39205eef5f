agents:
  default:
    provider: openai
    model: large
    base_url: http://localhost:11434/v1
    key_env: MODEL_KEY
    context_tokens: 64000
    output_tokens: 8000
    prices: {input: 3, output: 15, cache_read: 0.3, cache_write: 3.75}
    fallback: [{provider: codex}]
  planner: {provider: claude}
  implementer: {provider: command, command: [./agent, --quiet], args: [--fast]}
  reviewer: {provider: acp, command: [./agent, --acp]}
  evaluator: {provider: gemini}
  learner: {model: small}
  phases:
    spec-design: {model: largest}
  reviewers:
    security: {provider: copilot}
checks:
  - {name: test, run: make test, timeout: 5m, paths: [server/**], dir: server, known_failing: true}
setup: make deps
carry: [.env.test]
workflow: quick
skip: [validate-gap]
gates: [design]
tasks: {optional: true}
review: {task: [rules, style], branch: [rules, security], hide: [notes/**], parallel: 2, evaluator: false, debate: true, min_score: 6.5}
context: {spec: 5000, rules: 9000, code: 3000, state: 400, memory: 1000, results: 8000}
limits:
  attempts: 4
  call_timeout: 20m
  idle_timeout: 5m
  check_timeout: 15m
  commit_timeout: 2m
  agent_time: 8h
  wait: 1h
  cost_usd: 12.5
  calls: 300
  steps: 80
  parallel_tasks: 2
sandbox: {mode: required, with: bubblewrap, writable: [/var/cache/app], readable: [/home/user/.npmrc], env: [NPM_TOKEN]}
git: {base: develop, remote: upstream, branch: "{user}/{spec}"}
forge: {kind: gitea, url: "https://git.example.com", draft: true, labels: [agent], reviewers: [owner], in_fork: true}
follow: {checks: [ci/*], poll: 1m, start_wait: 5m, wait: 3h, merge_method: squash, bots: [reviewer]}
backlog: {label: agent, urgent: [P0], parallel: 3, max_waiting: 8, daily_cost_usd: 40, poll: 2m}
openspec: {archive: true}
notify: {command: [./tell], webhook: "https://hooks.example.com/aes"}
embeddings: {base_url: "http://localhost:11434/v1", model: embed, key_env: EMBED_KEY}
mcp: false
framework: kiro
packages: [api, "apps/*"]
language: ja
