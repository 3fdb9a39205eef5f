# Small work: one plan, which holds the goal, the criteria and the tasks.
phases:
  - {name: spec-init, kind: init}
  - {name: human-interaction, kind: describe}

  - {name: spec-tasks, kind: write, role: planner, prompt: plan, makes: tasks}
  - {name: validate-tasks, kind: judge, role: reviewer, prompt: judge-plan}

  - {name: spec-impl, kind: implement, role: implementer, prompt: implement, needs: [tasks]}
  - {name: verify, kind: verify}
  - {name: validate-impl, kind: judge, role: reviewer}
  - {name: commit, kind: commit}
  - {name: heal, kind: heal, role: learner, prompt: heal, optional: true}

  - {name: review-branch, kind: review, role: reviewer}
  - {name: reflect, kind: reflect, role: learner, prompt: reflect, optional: true}
  - {name: pull-request, kind: publish}
