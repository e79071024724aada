# Written by ditto. Commit it with the workflow. After a merge conflict, leave it and run with --record.
format: 1
replies:
- task: orders[east].extract
  key: a4fc1b32fac6b55420209ac72c2ef28d
  request: |
    model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
    [system]
    Your role: Order clerk
    Your goal: Copy order details exactly
    [user]
    Extract the order: Order code C-958; quantity 7; unit price 2100 cents


    Reply with only JSON that matches this JSON Schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
  reply: |-
    {
      "code": "C-958",
      "quantity": 7,
      "unit_price_cents": 2100
    }
- task: orders[north].extract
  key: a3b9e2f303980df2c781469b6930168e
  request: |
    model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
    [system]
    Your role: Order clerk
    Your goal: Copy order details exactly
    [user]
    Extract the order: Order code A-731; quantity 3; unit price 1250 cents


    Reply with only JSON that matches this JSON Schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
  reply: '{"code": "A-731", "quantity": 3, "unit_price_cents": 1250}'
