workflow: issue.yaml
cases:
  - name: the agent's answer is the commit message
    inputs: {issue: A 10% discount takes off 90%}
    stubs: {fix: {output: Subtract the discount}}
    expect: [output == 'Subtract the discount']
