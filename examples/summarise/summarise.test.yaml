workflow: summarise.yaml
cases:
  - name: a short PDF needs one round
    stubs:
      rounds: {output: [The rent goes up.]}
    expect:
      - output == 'The rent goes up.'
      - file('allotments.pdf').pages | length == 3
