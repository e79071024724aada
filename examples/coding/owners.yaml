# A leader divides the work between two agents. They work in parallel, and each can write only in its own folder.
workdir: site

inputs:
  change: {type: string, default: Show each order's delivery date.}

agents:
  lead: {role: Engineering lead, goal: Give each engineer a prompt that stands alone}
  backend: {role: Owner of the JSON in api/, tools: &editing [read_file, list_files, edit_file, write_file]}
  frontend: {role: Owner of the HTML in web/, tools: *editing}

tasks:
  - id: work
    plan:
      agent: lead
      objective: "{{ inputs.change }}"
      agents:
        backend: {write_scope: [api/], verify: [{run: python3 -m json.tool api/orders.json}], repairs: 1}
        frontend: {write_scope: [web/], verify: [{run: "! grep -r '<script' web"}], repairs: 1}
      wrap_up: true
