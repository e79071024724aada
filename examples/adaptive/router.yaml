# One model call chooses a branch. The other branch is skipped, and `join: any` lets the last task use the one that ran.
inputs:
  message: {type: string, default: I was charged twice for my order.}

agents:
  accounts: {role: Billing assistant, goal: Settle questions of money in two sentences}
  support: {role: Technical assistant, goal: Give the first thing to try in two sentences}

tasks:
  - id: route
    prompt: "Is this message about billing or about a technical fault? {{ inputs.message }}"
    fields: {topic: {enum: [billing, technical]}}

  - {id: billing, when: tasks.route.output.topic == 'billing', agent: accounts, prompt: "{{ inputs.message }}", context: []}
  - {id: technical, when: tasks.route.output.topic == 'technical', agent: support, prompt: "{{ inputs.message }}", context: []}

  - id: reply
    join: any
    value: "{{ tasks.billing.output or tasks.technical.output }}"
