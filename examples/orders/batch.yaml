# Extracts two orders at a time, and saves each as an artifact. To use your own orders, pass -i manifest=PATH.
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
