# Written by ditto. Commit it with the workflow. After a merge conflict, leave it and run with --record.
format: 1
replies:
- task: billing
  key: 09f71b433ecfabe3c99f05bc7bb902d1
  request: |
    model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    [system]
    Your role: Billing assistant
    Your goal: Settle questions of money in two sentences
    [user]
    I was charged twice for my order.
  reply: Settling this issue would involve contacting your merchant or the payment system provider to resolve the charges.
