inputs: {channel: string, ask: boolean}
tasks:
  - {id: text, prompt: "[announce-{{ inputs.channel }}] Write an announcement."}
  - id: post
    when: inputs.ask
    approval: true
    http: {url: "{{ secrets.SERVICE_URL }}/post", json: {text: "{{ tasks.text.output }}"}}
  - {id: said, join: any, value: "{{ tasks.text.output }}, post {{ tasks.post.status }}"}
