workflow: sequential.yaml
cases:
  - name: every task answers
    expect: [tasks.audience.output is string, tasks.benefit.output is string, output == tasks.slogan.output]
