# An agent fixes the bug behind a failing test. It cannot edit the tests, and its changes to shop/ are kept only if they pass.
# It needs a model that can code: ditto run fix.yaml --model anthropic/claude-sonnet-5-6
workdir: shop

agents:
  coder:
    role: Python developer
    goal: Make the smallest change that is right
    tools: [read_file, list_files, edit_file, shell]
  skeptic:
    role: Reviewer
    goal: Fail any change that only games the tests
    tools: [shell]

tasks:
  - id: fix
    agent: coder
    prompt: Make `python3 -m unittest` pass. Say what was wrong.
    write_scope: [prices/]
    contract: The tests pass, and `discounted` is right for any percentage.
    verify:
      - run: python3 -m unittest
      - {agent: skeptic, prompt: Try other inputs to see whether the change holds.}
    repairs: 2
    resets: 1
