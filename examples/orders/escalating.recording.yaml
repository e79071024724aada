# Written by ditto. Commit it with the workflow. After a merge conflict, leave it and run with --record.
format: 1
replies:
- task: orders[Item E-377 costs 60 cents and we need 40]
  key: 18216a6270dc9d60897d58d7bd76c6f0
  request: |
    model: local/HuggingFaceTB/SmolLM2-135M-Instruct
    schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
    [system]
    Your role: Order clerk
    Your goal: Copy order details exactly
    [user]
    Extract the order: Item E-377 costs 60 cents and we need 40

    Reply with only JSON that matches this JSON Schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
  reply: '{"code": "Item E-377", "quantity": 40, "unit_price_cents": 0}'
- task: orders[Item E-377 costs 60 cents and we need 40]
  key: 17ab48be196e175c0c9a23da1a04f52d
  request: |
    model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
    [system]
    Your role: Order clerk
    Your goal: Copy order details exactly
    [user]
    Extract the order: Item E-377 costs 60 cents and we need 40

    Reply with only JSON that matches this JSON Schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
  reply: '{"code": "E-377", "quantity": 40, "unit_price_cents": 60}'
- task: orders[Order code A-731; quantity 3; unit price 1250 cents]
  key: d71495b9c03c9584204e800b0d9cc062
  request: |
    model: local/HuggingFaceTB/SmolLM2-135M-Instruct
    schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
    [system]
    Your role: Order clerk
    Your goal: Copy order details exactly
    [user]
    Extract the order: Order code A-731; quantity 3; unit price 1250 cents

    Reply with only JSON that matches this JSON Schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
  reply: '{"code": "A-731", "quantity": 3, "unit_price_cents": 1250}'
- task: orders[Order code B-204; quantity 12; unit price 399 cents]
  key: f1ade000204fb9c065ff2c7d368da75d
  request: |
    model: local/HuggingFaceTB/SmolLM2-135M-Instruct
    schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
    [system]
    Your role: Order clerk
    Your goal: Copy order details exactly
    [user]
    Extract the order: Order code B-204; quantity 12; unit price 399 cents

    Reply with only JSON that matches this JSON Schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
  reply: '{"code": "B-204", "quantity": 12, "unit_price_cents": 399}'
- task: orders[Please send 7 of C-958 at 2100 cents each]
  key: 08f7f6a54eb4f5683d17f0895016857b
  request: |
    model: local/HuggingFaceTB/SmolLM2-135M-Instruct
    schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
    [system]
    Your role: Order clerk
    Your goal: Copy order details exactly
    [user]
    Extract the order: Please send 7 of C-958 at 2100 cents each

    Reply with only JSON that matches this JSON Schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
  reply: '{"code": "C-958", "quantity": 7, "unit_price_cents": 0}'
- task: orders[Please send 7 of C-958 at 2100 cents each]
  key: e4e31d5e47f8768858595081906a458a
  request: |
    model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
    [system]
    Your role: Order clerk
    Your goal: Copy order details exactly
    [user]
    Extract the order: Please send 7 of C-958 at 2100 cents each

    Reply with only JSON that matches this JSON Schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
  reply: '{"code": "C-958", "quantity": 7, "unit_price_cents": 2100}'
- task: orders[Quantity 2; unit price 9900 cents; order code F-580]
  key: d91f2ffde4383f482797a73d42a42457
  request: |
    model: local/HuggingFaceTB/SmolLM2-135M-Instruct
    schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
    [system]
    Your role: Order clerk
    Your goal: Copy order details exactly
    [user]
    Extract the order: Quantity 2; unit price 9900 cents; order code F-580

    Reply with only JSON that matches this JSON Schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
  reply: '{"code": "F-580", "quantity": 1, "unit_price_cents": 0}'
- task: orders[Quantity 2; unit price 9900 cents; order code F-580]
  key: 46451ed8bbe5cd912739b89cda7df591
  request: |
    model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
    [system]
    Your role: Order clerk
    Your goal: Copy order details exactly
    [user]
    Extract the order: Quantity 2; unit price 9900 cents; order code F-580

    Reply with only JSON that matches this JSON Schema: {"type": "object", "properties": {"code": {"minLength": 1, "type": "string"}, "quantity": {"minimum": 1, "type": "integer"}, "unit_price_cents": {"minimum": 0, "type": "integer"}}, "required": ["code", "quantity", "unit_price_cents"], "additionalProperties": false}
  reply: '{"code": "F-580", "quantity": 2, "unit_price_cents": 9900}'
