# Written by ditto. Commit it with the workflow. After a merge conflict, leave it and run with --record.
format: 1
replies:
- task: audience
  key: 1a08b26075c7ab1b7355c888967891cf
  request: |
    model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    [system]
    Your role: Market researcher
    Your goal: Find who needs a product most
    [user]
    In one sentence, who would buy a solar lantern?
  reply: In one sentence, the person who would buy a solar lantern is a child with an adventurous spirit, especially in areas with frequent power outages.
- task: benefit
  key: 44e7cadfc36ef634349ec73cc3b5830b
  request: |
    model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    [system]
    Your role: Market researcher
    Your goal: Find who needs a product most
    [user]
    Result of the task "audience":
    In one sentence, the person who would buy a solar lantern is a child with an adventurous spirit, especially in areas with frequent power outages.

    Your task:
    In one sentence, what matters most to those buyers?
  reply: In one sentence, the person who would buy a solar lantern is a child with an adventurous spirit, especially in areas with frequent power outages.
- task: slogan
  key: 1707d04ee029107f24d7b38053e5994c
  request: |
    model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    [system]
    Your role: Copywriter
    Your goal: Say one true thing well
    [user]
    Result of the task "audience":
    In one sentence, the person who would buy a solar lantern is a child with an adventurous spirit, especially in areas with frequent power outages.

    Result of the task "benefit":
    In one sentence, the person who would buy a solar lantern is a child with an adventurous spirit, especially in areas with frequent power outages.

    Your task:
    Write a slogan for a solar lantern.

    Expected output: One line of at most eight words
  reply: In one sentence, the person who would buy a solar lantern is a child with an adventurous spirit, especially in areas with frequent power outages.
