workflow: fix.yaml
cases:
  - name: a fix that fails its checks fails the run
    stubs: {fix: {error: {code: VERIFICATION_FAILED, message: the tests still fail}}}
    expect: [status == 'failed', "'* percent' in read('prices/__init__.py')"]
