# Asks you a few questions, and drafts an announcement from your answers. You approve it before it is saved.
#   ditto run interview.yaml -i subject="the new booking page"
inputs:
  subject: {type: string, description: What to announce.}

agents:
  writer: {role: Technical writer, goal: Write only what you have been told}

tasks:
  - id: prepare
    agent: writer
    prompt: You will write a short announcement of {{ inputs.subject }}. What do you need to ask me first?
    fields:
      questions: {type: array, items: {type: string}, minItems: 1, maxItems: 4}

  - id: interview
    for_each: "{{ tasks.prepare.output.questions }}"
    key: "{{ index + 1 }}"
    ask: "{{ item }}"

  - id: draft
    continue: prepare # continue that conversation, so the writer sees the questions that it asked
    prompt: |
      Here are my answers, in order. Now write the announcement, in Markdown.
      {% for answer in tasks.interview.output %}
      {{ loop.index }}. {{ answer }}
      {%- endfor %}
    approval: true
    write: announcement.md
