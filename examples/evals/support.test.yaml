workflow: support.yaml
cases:
  - name: each complaint gets a summary
    stubs:
      summary: {output: The kettle leaks.}
    expect: output | map(attribute='key') | list == ['1', '2']
