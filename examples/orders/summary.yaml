# Saves each order as an artifact, and then adds up the saved files. One invalid order fails the whole run.
inputs:
  manifest: {type: path, default: manifest.json}
workdir: "{{ inputs.manifest | dirname }}"
concurrency: 2

agents:
  clerk: {role: Order clerk, goal: Copy order details exactly}

tasks:
  - id: orders
    for_each: "{{ load(inputs.manifest).sources }}"
    key: "{{ item.id }}"
    artifact: "{{ item.id }}.order.json"
    tasks:
      - id: extract
        agent: clerk
        prompt: "Extract the order: {{ read(item.path) }}"
        fields:
          code: {type: string, minLength: 1}
          quantity: {type: integer, minimum: 1}
          unit_price_cents: {type: integer, minimum: 0}
    # The model only copies values from the order. Templates do the arithmetic, and record the source.
    output:
      source_id: "{{ item.id }}"
      source_sha256: "{{ file(item.path).sha256 }}"
      code: "{{ tasks.extract.output.code }}"
      quantity: "{{ tasks.extract.output.quantity }}"
      unit_price_cents: "{{ tasks.extract.output.unit_price_cents }}"
      amount_cents: "{{ tasks.extract.output.quantity * tasks.extract.output.unit_price_cents }}"

  - id: saved
    for_each: "{{ tasks.orders.output | map(attribute='source_id') }}"
    value: "{{ artifact(item ~ '.order.json') }}"

  - id: summary
    artifact: summary.json
    value:
      count: "{{ tasks.saved.output | length }}"
      quantity: "{{ tasks.saved.output | sum(attribute='quantity') }}"
      amount_cents: "{{ tasks.saved.output | sum(attribute='amount_cents') }}"
      orders: "{{ tasks.saved.output }}"
