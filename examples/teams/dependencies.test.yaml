workflow: dependencies.yaml
cases:
  - name: every task answers
    expect: [output.ingredients is string, output.method is string, output.blurb is string]
