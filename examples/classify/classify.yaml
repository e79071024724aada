# Copies a spreadsheet, and adds to each row a team, an urgency and any error.
tasks:
  - id: classify
    for_each: "{{ load('tickets.xlsx') }}"
    prompt: "Which team should answer this ticket, and is it urgent?\n\n{{ item.message }}"
    fields: {team: {enum: [billing, delivery, repairs]}, urgent: boolean}
    on_failure: continue
    cache: true
  - id: save
    value: "{{ tasks.classify.table }}"
    write: classified.xlsx
