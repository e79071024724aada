workflow: partial.yaml
cases:
  - name: a missing source is reported and the rest are totalled
    expect:
      - status == 'partial'
      - output.amount_cents == 18450
      - output.failures[0].code == 'SOURCE_NOT_FOUND'
