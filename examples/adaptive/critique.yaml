# Write, criticise and write again, until the critic accepts the draft or three rounds have passed.
inputs:
  subject: {type: string, default: a library's late opening on Thursdays}

agents:
  writer: {role: Copywriter, goal: Be short and concrete}
  critic: {role: Editor, goal: Pass only what is clear}

tasks:
  - id: polish
    repeat: {until: output.good, max: 3, on_max: keep}
    tasks:
      - id: draft
        agent: writer
        prompt: |
          Announce {{ inputs.subject }} in one sentence.
          {% if previous %}Your last try was: {{ previous.text }}
          The editor said: {{ previous.advice }}{% endif %}
      - id: verdict
        agent: critic
        prompt: Is this announcement clear? Give one piece of advice.
        fields: {good: boolean, advice: {type: string, maxLength: 200}}
    output:
      text: "{{ tasks.draft.output }}"
      good: "{{ tasks.verdict.output.good }}"
      advice: "{{ tasks.verdict.output.advice }}"

output: "{{ tasks.polish.output.text }}"
