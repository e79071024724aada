workflow: digest.yaml
cases:
  - name: it remembers what it has read
    stubs:
      memory: {output: {seen: [older.md], open_questions: []}}
      summarise: {output: {digest: The shed leaks., open_questions: ["Who pays?"]}}
    expect: ["load('memory.json') == {'seen': ['older.md', 'shed.md'], 'open_questions': ['Who pays?']}"]
  - name: with nothing new, no model is asked
    stubs:
      memory: {output: {seen: [shed.md], open_questions: []}}
    expect: [output == 'There are no new notes.']
