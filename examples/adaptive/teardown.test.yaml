workflow: teardown.yaml
cases:
  - name: measuring the size may fail without harm
    stubs:
      scratch: {output: scratch}
      build: {output: ""}
      size: {error: no du here}
      check: {output: site.yaml}
    expect: [status == 'completed', output == 'site.yaml']
