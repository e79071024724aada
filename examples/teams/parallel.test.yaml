workflow: parallel.yaml
cases:
  - name: every task answers
    expect: [tasks.route.output is string, tasks.poster.output is string, output == tasks.notice.output]
