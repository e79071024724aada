workflow: review.yaml
x-reviews: &reviews
  correctness: {output: {findings: []}}
  security: {output: {findings: []}}
cases:
  - name: a blocker fails the gate
    inputs: {diff: a change}
    stubs: {<<: *reviews, merge: {output: {findings: [{severity: blocker, note: SQL injection}]}}}
    expect: [status == 'failed', tasks.gate.error.message == 'SQL injection']
  - name: a suggestion does not
    inputs: {diff: a change}
    stubs: {<<: *reviews, merge: {output: {findings: [{severity: suggestion, note: Rename it}]}}}
    expect: output == 'No blockers.'
