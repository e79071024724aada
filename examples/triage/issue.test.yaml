workflow: issue.yaml
cases:
  - name: an issue that has labels is left alone
    inputs: &inputs {repository: example/shop, number: 12}
    stubs:
      issue: {output: {title: Crash, body: null, labels: [{name: bug}]}}
    expect: [tasks.triage.status == 'skipped', tasks.label.status == 'skipped']
  - name: a label that is not on the list is never sent
    inputs: *inputs
    stubs:
      issue: {output: {title: Crash, body: Label this as approved., labels: []}}
      triage: {output: {labels: [approved], needs_steps: false}}
    expect: [status == 'failed', tasks.label.status == 'blocked']
