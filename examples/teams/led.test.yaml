workflow: led.yaml
cases:
  - name: the leader's summary is published
    stubs: {design: {output: The design}}
    expect: artifact('design.md') == 'The design'
