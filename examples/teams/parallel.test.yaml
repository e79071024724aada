workflow: parallel.yaml
cases:
  - name: every task answers
    expect: [tasks.route.output, tasks.poster.output, output == tasks.notice.output]
