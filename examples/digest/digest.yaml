# Run this on a schedule. It writes a digest of the notes that have been added since its last run.
# It lists the notes that it has seen in memory.json. In CI, commit that file after each run, so that the next run has it.
tasks:
  - id: memory
    value: "{{ load('memory.json', default={'seen': [], 'open_questions': []}) }}"

  - id: new
    value: "{{ files('notes/*.md', default=[]) | rejectattr('name', 'in', tasks.memory.output.seen) | list }}"

  - id: nothing_new
    when: not tasks.new.output
    end: There are no new notes.

  - id: summarise
    prompt: |
      Write a short digest of these new notes. Then list the questions that are still open.
      These were open before: {{ tasks.memory.output.open_questions }}
      {% for note in tasks.new.output %}
      {{ note.text }}
      {% endfor %}
    fields:
      digest: string
      open_questions: {type: array, items: {type: string}, maxItems: 10}

  - id: publish
    value: "{{ tasks.summarise.output.digest }}"
    write: digest.md

  - id: remember # this comes last, so that a failed run does not mark its notes as seen
    value:
      seen: "{{ tasks.memory.output.seen + tasks.new.output | map(attribute='name') | list }}"
      open_questions: "{{ tasks.summarise.output.open_questions }}"
    write: memory.json

output: "{{ tasks.publish.output }}"
