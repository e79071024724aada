workflow: led.yaml
cases:
  - name: the leader's summary is published
    stubs: {design: {output: The design}}
    expect: artifact('one-pager.md') == 'The design'
