# A leader agent builds a plan from two operations that you define: an extraction for each source, and then a summary.
inputs:
  manifest: {type: path, default: manifest.json}
workdir: "{{ inputs.manifest | dirname }}"

agents:
  leader: {role: Planner, goal: Cover every source once}
  clerk: {role: Order clerk, goal: Copy order details exactly}

tasks:
  - id: work
    plan:
      agent: leader
      objective: Extract every order, then total them.
      max_tasks: 50
      operations:
        extract:
          description: Reads one order
          each: "{{ load(inputs.manifest).sources }}"
          agent: clerk
          prompt: "Extract the order: {{ read(item.path) }}"
          fields: {code: string, quantity: {type: integer, minimum: 1}, unit_price_cents: {type: integer, minimum: 0}}
          artifact: "{{ item.id }}.order.json"
        summary:
          description: Totals the orders
          after: [extract]
          value:
            count: "{{ upstream | length }}"
            quantity: "{{ upstream | sum(attribute='quantity') }}"
