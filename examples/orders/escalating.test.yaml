workflow: escalating.yaml
cases:
  - name: the larger model mends three orders that the smallest copies wrongly
    expect:
      - output | map(attribute='code') | list == ['A-731', 'B-204', 'C-958', 'E-377', 'F-580']
      - output | map(attribute='quantity') | list == [3, 12, 7, 40, 2]
      - output | map(attribute='unit_price_cents') | list == [1250, 399, 2100, 60, 9900]
