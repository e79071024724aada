workflow: triage.yaml
cases:
  - name: a label that is not on the list fails only its own report
    stubs:
      label: {output: {label: bug}}
      label[102]: {output: {label: wish}}
    expect:
      - status == 'partial'
      - output | map(attribute='key') | list == ['101', '103']
