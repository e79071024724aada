workflow: classify.yaml
cases:
  - name: a row that fails keeps its place, with the error
    stubs:
      classify: {output: {team: repairs, urgent: false}}
      classify[0072]: {output: {team: legal, urgent: false}}
    expect:
      - status == 'partial'
      - load('classified.xlsx') | map(attribute='team') | list == ['repairs', '', 'repairs']
      - load('classified.xlsx')[1].id == '0072'
      - load('classified.xlsx')[1].error.startswith('INVALID_OUTPUT')
