# Reads scanned invoices, checks each one's arithmetic, and totals those that add up.
# It needs a model that can see: ditto run invoices.yaml --model anthropic/claude-haiku-5-5
on_failure: continue

tasks:
  - id: invoices
    for_each: "{{ files('scans/*.{pdf,png,jpg}') }}"
    tasks:
      - id: read
        prompt: Copy the details of this invoice. Give amounts in cents.
        attachments: "{{ item }}"
        fields: {number: string, line_cents: [integer], total_cents: integer}
      - id: check
        value: >-
          {{ tasks.read.output if tasks.read.output.line_cents | sum == tasks.read.output.total_cents
             else fail('the lines do not add up to the total') }}

  - id: total
    join: settled
    value:
      total_cents: "{{ tasks.invoices.output | sum(attribute='total_cents') }}"
      to_check_by_hand: "{{ tasks.invoices.failures }}"
