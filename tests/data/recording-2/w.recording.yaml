# Written by ditto. Commit it with the workflow; after a merge conflict, take either side and record again.
format: 2
replies:
- task: 'a[fe89191b7896 #2]'
  key: 65c7bc43a627d6663b028b021bb79bf1
  request_key: 7e6a6cdd71529b7be1e52e7e354d9d75
  request: |
    model: openai/any
    params: {"temperature": 0}
    schema: {"type": "array"}
    tools: [{"name": "read_file", "description": "Reads a text file.", "parameters": {"type": "object", "properties": {"path": {"type": "string", "description": "Relative to the working folder."}, "first_line": {"type": "integer", "description": "Where to start, in a long file. Default: 1."}}, "required": ["path"], "additionalProperties": false}}]
    [system]
    Your role: Clerk
    [user]
    go

    Reply with only JSON that matches this JSON Schema: {"type": "array"}
  reply: ''
  tool_calls:
  - {"id": "call_0", "name": "read_file", "arguments": "{\"path\": \"in.txt\"}"}
  model: openai/any
  native: '{"chat": {"message": {}, "calls": {}}}'
- task: 'a[fe89191b7896 #2]'
  key: a450cf137f1295b558d5167216d4e415
  request_key: 0b56c9ad8dbcedd1d59bdacd597ddae9
  request: |
    [tool]
    one
  reply: '["one"]'
- task: a[fe89191b7896]
  key: b8d8fb66ea87196e9b293b3a73233d62
  request_key: 7e6a6cdd71529b7be1e52e7e354d9d75
  request: |
    model: openai/any
    params: {"temperature": 0}
    schema: {"type": "array"}
    tools: [{"name": "read_file", "description": "Reads a text file.", "parameters": {"type": "object", "properties": {"path": {"type": "string", "description": "Relative to the working folder."}, "first_line": {"type": "integer", "description": "Where to start, in a long file. Default: 1."}}, "required": ["path"], "additionalProperties": false}}]
    [system]
    Your role: Clerk
    [user]
    go

    Reply with only JSON that matches this JSON Schema: {"type": "array"}
  reply: ''
  tool_calls:
  - {"id": "call_0", "name": "read_file", "arguments": "{\"path\": \"in.txt\"}"}
  model: openai/any
  native: '{"chat": {"message": {}, "calls": {}}}'
- task: a[fe89191b7896]
  key: 698ec49b33e70b72a45aaccb13581c93
  request_key: 0b56c9ad8dbcedd1d59bdacd597ddae9
  request: |
    [tool]
    one
  reply: '["one"]'
# What ditto last wrote, to tell your edits from its own. Correct a reply above or the file, not this.
files:
- path: out/0.json
  sha256: 6bb8c9cc0d0152270016886b5d329724713a5235fd27af984544570ba273e73b
  text: |
    [
      "one"
    ]
- path: out/1.json
  sha256: 6bb8c9cc0d0152270016886b5d329724713a5235fd27af984544570ba273e73b
  text: |
    [
      "one"
    ]
