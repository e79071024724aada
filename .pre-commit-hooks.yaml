- id: ditto-validate
  name: Validate ditto workflows
  description: Checks workflows and ditto.yaml without running them.
  entry: ditto validate
  language: python
  files: (^|/)ditto\.yaml$|\.ditto\.ya?ml$|^workflows/.*\.ya?ml$
  exclude: \.(test|recording)\.yaml$
  require_serial: true
