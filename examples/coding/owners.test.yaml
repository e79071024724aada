workflow: owners.yaml
cases:
  - name: the leader's summary is the result
    stubs: {work: {output: Both folders show the date.}}
    expect: output == 'Both folders show the date.'
