# A small model extracts the fields of each order. If its answer fails the checks, a larger model tries that order.
inputs:
  orders: {type: path, default: inbox.txt}
concurrency: 2
on_failure: continue

agents:
  clerk: {role: Order clerk, goal: Copy order details exactly}

tasks:
  - id: orders
    for_each: "{{ read(inputs.orders).splitlines() }}"
    key: "{{ index }}"
    agent: clerk
    model: local/HuggingFaceTB/SmolLM2-135M-Instruct
    escalate: local/HuggingFaceTB/SmolLM2-360M-Instruct
    prompt: "Extract the order: {{ item }}"
    fields:
      code: {type: string, minLength: 1}
      quantity: {type: integer, minimum: 1}
      unit_price_cents: {type: integer, minimum: 0}
    # Each value must appear in the order's text, and the same number cannot be used for two fields.
    verify:
      - that: "'-' in output.code and output.code in item.replace(';', '').split()"
      - that: output.quantity | string in item.replace(';', '').split()
      - that: "' %d cents' % output.unit_price_cents in item and output.quantity != output.unit_price_cents"
