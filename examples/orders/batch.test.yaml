workflow: batch.yaml
cases:
  - name: each order is copied exactly and priced
    expect:
      - output | map(attribute='code') | list == ['A-731', 'B-204', 'C-958']
      - artifact('south.order.json').amount_cents == 12 * 399
