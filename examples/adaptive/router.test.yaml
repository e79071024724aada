workflow: router.yaml
cases:
  - name: a billing message goes to accounts alone
    stubs: {route: {output: {topic: billing}}}
    expect: [tasks.technical.status == 'skipped', output == tasks.billing.output]
  - name: a technical message goes to support alone
    stubs: {route: {output: {topic: technical}}, technical: {output: Restart it.}}
    expect: [tasks.billing.status == 'skipped', output == 'Restart it.']
