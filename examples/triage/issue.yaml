# Labels one GitHub issue, and asks its author for what is missing:
#   GITHUB_TOKEN=... ditto run issue.yaml -i repository=OWNER/NAME -i number=12
# The model has no tools and never sees the token, so the issue's text cannot make it do anything but answer.
# ditto checks that answer, and then adds at most two labels from the list and one comment.
inputs:
  repository: {type: string, pattern: '^[\w-]+/\w[\w.-]*$'}
  number: integer
  labels: {type: array, default: [bug, feature, question, documentation]}

x-github: &github
  Authorization: "Bearer {{ secrets.GITHUB_TOKEN }}"
  Accept: application/vnd.github+json

tasks:
  - id: issue
    http:
      url: "{{ env.GITHUB_API_URL | default('https://api.github.com') }}/repos/{{ inputs.repository | safe }}/issues/{{ inputs.number }}"
      headers: *github

  - id: already_done
    when: tasks.issue.output.labels
    end: The issue already has labels.

  - id: triage
    prompt: |
      Choose labels for this issue. If it is a bug report with no steps to reproduce it, set needs_steps.

      {{ tasks.issue.output.title }}
      {{ tasks.issue.output.body or '' }}
    fields:
      labels: {type: array, items: {enum: "{{ inputs.labels }}"}, minItems: 1, maxItems: 2}
      needs_steps: boolean

  - id: label
    http:
      url: "{{ env.GITHUB_API_URL | default('https://api.github.com') }}/repos/{{ inputs.repository | safe }}/issues/{{ inputs.number }}/labels"
      headers: *github
      json: {labels: "{{ tasks.triage.output.labels }}"}

  - id: comment # after the labels, so that a second run ends early and does not post it again
    when: tasks.triage.output.needs_steps
    recoverable: false # nor does a resume, even after a crash
    http:
      url: "{{ env.GITHUB_API_URL | default('https://api.github.com') }}/repos/{{ inputs.repository | safe }}/issues/{{ inputs.number }}/comments"
      headers: *github
      json:
        body: Thank you for the report. Could you add the steps that lead to it?

output: "Labelled as {{ tasks.triage.output.labels | join(' and ') }}."
