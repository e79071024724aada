# A researcher answers from a folder of notes, which it reads through an MCP server.
# From this folder: ditto run research.yaml --model anthropic/claude-haiku-5-5
inputs:
  question: {type: string, default: "When should the hives be opened for the first time in spring?"}

budget: {tokens: 50000}

agents:
  researcher:
    role: Researcher
    goal: Answer only from the notes, and name the files that you used
    tools: [mcp:notes/list_directory, mcp:notes/read_text_file]
    max_iterations: 6

tasks:
  - id: answer
    agent: researcher
    prompt: "The notes are in the folder `.`. {{ inputs.question }}"
    fields: {answer: string, sources: [string]}
