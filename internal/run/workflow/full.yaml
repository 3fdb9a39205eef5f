# From an idea to a pull request, in the cc-sdd layout.
phases:
  - {name: spec-init, kind: init}
  - {name: human-interaction, kind: describe}
  - {name: validate-prerequisites, kind: question, role: reviewer, prompt: prerequisites}

  - {name: spec-requirements, kind: write, role: planner, prompt: requirements, makes: requirements}
  - {name: validate-requirements, kind: judge, role: reviewer, prompt: judge-requirements}
  - {name: reflect, kind: reflect, role: learner, prompt: reflect, optional: true}

  - {name: validate-gap, kind: study, role: planner, prompt: gap, needs: [requirements], optional: true}
  - {name: spec-design, kind: write, role: planner, prompt: design, needs: [requirements], makes: design}
  - {name: validate-design, kind: judge, role: reviewer, prompt: judge-design, optional: true}
  - {name: reflect, kind: reflect, role: learner, prompt: reflect, optional: true}

  - {name: spec-tasks, kind: write, role: planner, prompt: tasks, needs: [requirements, design], makes: tasks}
  - {name: validate-tasks, kind: judge, role: reviewer, prompt: judge-tasks}

  - {name: spec-impl, kind: implement, role: implementer, prompt: implement, needs: [requirements, design, tasks]}
  - {name: verify, kind: verify}
  - {name: validate-impl, kind: judge, role: reviewer}
  - {name: commit, kind: commit}
  - {name: heal, kind: heal, role: learner, prompt: heal, optional: true}

  - {name: review-branch, kind: review, role: reviewer, needs: [requirements]}
  - {name: acceptance, kind: acceptance, role: tester, prompt: acceptance, needs: [requirements], optional: true}
  - {name: reflect, kind: reflect, role: learner, prompt: reflect, optional: true}
  - {name: pull-request, kind: publish}
