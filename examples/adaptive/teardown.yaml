# Builds in a temporary folder, and removes that folder even if the build fails or is interrupted.
# To see that, pass -i broken=true, or press Ctrl-C.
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
