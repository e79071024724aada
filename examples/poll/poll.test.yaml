workflow: poll.yaml
cases:
  - name: it asks until the export is ready
    stubs:
      start: {output: {id: 7}}
      poll.pause: {output: ""}
      poll.check: {output: {state: running}}
      poll[3].check: {output: {state: ready, rows: [1, 2]}}
      summary: {output: Two rows.}
    expect: ["tasks.rows.output == [1, 2]"]
  - name: a failed export is not summarised
    stubs:
      start: {output: {id: 7}}
      poll.check: {output: {state: failed}}
    expect: [status == 'failed', "'the export failed' in tasks.rows.error.message", tasks.summary.status == 'blocked']
