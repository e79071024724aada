# Sums up each complaint in a shop's inbox.
inputs:
  inbox: {type: path, default: inbox.csv}

agents:
  clerk:
    params: {max_tokens: 40, temperature: 0}

tasks:
  - id: summary
    for_each: "{{ load(inputs.inbox) }}"
    agent: clerk
    prompt: |
      A customer wrote: "{{ item.text }}"
      Which product has a problem? Answer in five words.

output: "{{ tasks.summary.rows }}"
