workflow: invoices.yaml
cases:
  - name: an invoice that does not add up is left out of the total
    stubs:
      invoices[scans/1041.pdf].read: {output: {number: "1041", line_cents: [4200, 5850], total_cents: 10050}}
      invoices[scans/1042.pdf].read: {output: {number: "1042", line_cents: [3100, 490], total_cents: 3690}}
    expect: [status == 'partial', output.total_cents == 10050, output.to_check_by_hand | length == 1]
