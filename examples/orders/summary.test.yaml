workflow: summary.yaml
cases:
  - name: the totals are right
    expect: [output.quantity == 22, output.amount_cents == 23238]
  - name: one bad order fails the summary
    stubs: {"orders[south].extract": {error: unreadable}}
    expect: [status == 'failed', tasks.summary.status == 'blocked']
