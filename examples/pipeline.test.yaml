workflow: pipeline.yaml
cases:
  - name: the longest files come first
    stubs:
      count: {output: 10 short.yaml}
      count[pipeline.yaml]: {output: 99 pipeline.yaml}
    expect: output.startswith('99 pipeline.yaml')
