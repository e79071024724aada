# By default, tasks run in list order, and each prompt is given the answers of the prompts above it.
inputs:
  product: {type: string, default: a solar lantern}

agents:
  researcher: {role: Market researcher, goal: Find who needs a product most}
  writer: {role: Copywriter, goal: Say one true thing well}

tasks:
  - id: audience
    agent: researcher
    prompt: In one sentence, who would buy {{ inputs.product }}?
  - id: benefit
    agent: researcher
    prompt: In one sentence, what matters most to those buyers?
  - id: slogan
    agent: writer
    prompt: Write a slogan for {{ inputs.product }}.
    expected_output: One line of at most eight words
