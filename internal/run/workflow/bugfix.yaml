# A bug: reproduce it with a failing test, fix it, check, review.
phases:
  - {name: spec-init, kind: init}
  - {name: human-interaction, kind: describe}
  - {name: bug-report, kind: transcribe}

  - {name: spec-impl, kind: implement, role: implementer, prompt: fix, needs: [tasks], proof: true}
  - {name: verify, kind: verify}
  - {name: commit, kind: commit}
  - {name: heal, kind: heal, role: learner, prompt: heal, optional: true}

  - {name: review-branch, kind: review, role: reviewer}
  - {name: reflect, kind: reflect, role: learner, prompt: reflect, optional: true}
  - {name: pull-request, kind: publish}
