# A build in a scratch folder, which is removed however the run ends. Try -i broken=true, or Ctrl-C.
inputs:
  broken: {type: boolean, default: false}

tasks:
  - id: scratch
    run: [mktemp, -d]
    cleanup:
      run: [rm, -r, --, "{{ output }}"]

  - id: build
    env: {DIR: "{{ tasks.scratch.output }}"}
    run: tar -czf "$DIR/site.tar.gz" ./*.yaml

  - id: size
    optional: true
    run: [du, -h, "{{ tasks.scratch.output }}/site.tar.gz"]

  - id: check
    env: {DIR: "{{ tasks.scratch.output }}", BROKEN: "{{ inputs.broken }}"}
    run: test "$BROKEN" = false; tar -tzf "$DIR/site.tar.gz"
