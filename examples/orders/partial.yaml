# Shows a partial result. One source is missing, so the run totals the others and exits with status 3.
inputs:
  manifest: {type: path, default: manifest-with-gap.json}
on_failure: continue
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

  - id: summary
    join: settled
    value:
      count: "{{ tasks.orders.output | length }}"
      quantity: "{{ tasks.orders.output | sum(attribute='quantity') }}"
      amount_cents: "{{ tasks.orders.output | sum(attribute='amount_cents') }}"
      orders: "{{ tasks.orders.output }}"
      failures: "{{ tasks.orders.failures }}"
