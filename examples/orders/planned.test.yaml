workflow: planned.yaml
cases:
  - name: the plan's result is the run's
    stubs: {work: {output: {count: 3, quantity: 22}}}
    expect: output.quantity == 22
