# A leader agent divides the work among engineers. It plans again if a task fails, and summarises the results.
inputs:
  feature: {type: string, default: let customers export their orders as a spreadsheet}

agents:
  lead: {role: Engineering lead, goal: Split work so that it can go on side by side}
  backend: {role: Backend engineer, goal: Design small and stable APIs}
  frontend: {role: Frontend engineer, goal: Keep screens simple}
  tester: {role: Test engineer, goal: Find the cases that others forget}

tasks:
  - id: design
    plan:
      agent: lead
      objective: Write a one-page design to {{ inputs.feature }}.
      agents: [backend, frontend, tester]
      max_tasks: 6
      replans: 1
      wrap_up: true
    artifact: one-pager.md
