model: openai/any
agents: {x: {role: Clerk, tools: [read_file], params: {temperature: 0}}}
tasks:
  - {id: a, for_each: [{n: 1}, {n: 1}], agent: x, prompt: go, write: 'out/{{ index }}.json', schema: {type: array}}
