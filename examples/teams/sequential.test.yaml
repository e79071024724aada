workflow: sequential.yaml
cases:
  - name: every task answers
    expect: [tasks.audience.output, tasks.benefit.output, output == tasks.slogan.output]
