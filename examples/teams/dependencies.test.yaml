workflow: dependencies.yaml
cases:
  - name: every task answers
    expect: [output.ingredients, output.method, output.blurb]
