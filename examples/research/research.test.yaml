workflow: research.yaml
config: ditto.yaml
model: anthropic/claude-haiku-5-5
cases:
  - name: an answer names its sources
    stubs: {answer: {output: {answer: In April., sources: [spring.md]}}}
    expect: output.sources == ['spring.md']
