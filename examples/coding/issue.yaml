# Fixes an issue on a new git branch, and checks that the tests pass. Your own checkout does not change.
# It needs a model that can code:
#   ditto run issue.yaml --branch fix-discount -i issue="A 10% discount takes off 90%" --model anthropic/claude-sonnet-5-6
workdir: shop

inputs:
  issue: {type: string, description: The issue's title and text.}

agents:
  coder:
    role: Python developer
    goal: Make the smallest change that is right
    tools: [read_file, list_files, search_files, edit_file, write_file, shell]
    max_iterations: 30

tasks:
  - id: fix
    agent: coder
    prompt: |
      Fix this issue. `git log` may show how it came about. Run the tests with `python3 -m unittest`.
      Answer with a commit message: a short first line, and then why.

      {{ inputs.issue }}
    write_scope: [prices/]
    verify:
      - run: python3 -m unittest
    repairs: 2
