# Gives each report one label from a fixed list. The model cannot invent another.
inputs:
  reports: {type: path, default: reports.jsonl}
  labels: {type: array, default: [bug, feature, question]}

on_failure: continue

tasks:
  - id: label
    for_each: "{{ load(inputs.reports) }}"
    prompt: "Label this report.\n\n{{ item.title }}\n{{ item.body }}"
    fields:
      label: {enum: "{{ inputs.labels }}"}

output: "{{ tasks.label.rows }}"
