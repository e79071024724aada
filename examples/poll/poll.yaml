# Starts an export on a server, asks every few seconds whether it is ready, and then has a model summarise it.
#   EXPORTS_URL=https://exports.example.org ditto run poll.yaml
# If ditto is killed while it waits, `ditto resume last` goes on asking about the same export.
inputs:
  seconds: {type: number, default: 10, description: How long to wait between checks.}

tasks:
  - id: start
    recoverable: false # a second request would start a second export
    http: {method: POST, url: "{{ env.EXPORTS_URL | default('http://localhost:8000') }}/exports"}

  - id: poll
    repeat:
      until: output.state in ['ready', 'failed']
      max: 60
    tasks:
      - id: pause
        when: round > 1
        run: [sleep, "{{ inputs.seconds }}"]
      - id: check
        http: {url: "{{ env.EXPORTS_URL | default('http://localhost:8000') }}/exports/{{ tasks.start.output.id }}"}
        retries: 3 # keep polling if one request fails

  - id: rows
    value: "{{ tasks.poll.output.rows if tasks.poll.output.state == 'ready' else fail('the export failed') }}"

  - id: summary
    prompt: "Summarise this export in two sentences: {{ tasks.rows.output }}"
