# Two reviewers read a change in parallel, and a third merges their findings. The run fails if any is a blocker.
# For a pull request: git diff main | ditto run review.yaml --input-file diff=-
inputs:
  diff: string

budget: {calls: 20}

x-findings: &findings
  findings:
    type: array
    maxItems: 5
    items:
      type: object
      required: [severity, note]
      additionalProperties: false
      properties:
        severity: {enum: [blocker, suggestion]}
        note: {type: string, maxLength: 200}

agents:
  tester: {role: Reviewer of correctness, goal: Find what will break}
  guard: {role: Reviewer of security, goal: Find what can be abused}
  lead: {role: Lead reviewer, goal: Say each real finding once}

defaults: {parallel: true}

tasks:
  - {id: correctness, agent: tester, prompt: &review "Review this change:\n\n{{ inputs.diff }}", fields: *findings}
  - {id: security, agent: guard, prompt: *review, fields: *findings}

  - id: merge
    agent: lead
    dependencies: [correctness, security]
    prompt: Merge these reviews. Drop repeats, and keep every blocker.
    fields: *findings
    artifact: review.json

  - id: gate
    value: >-
      {% set blockers = tasks.merge.output.findings | selectattr('severity', 'eq', 'blocker') | map(attribute='note') | list -%}
      {{ fail(blockers | join('; ')) if blockers else 'No blockers.' }}
