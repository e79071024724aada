# Written by ditto. Commit it with the workflow. After a merge conflict, leave it and run with --record.
format: 1
replies:
- task: blurb
  key: 5299e8447dd4a64aa880c5ee5d2eca03
  request: |
    model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    [system]
    Your role: Cookbook editor
    Your goal: Make each recipe inviting
    [user]
    Result of the task "ingredients":
    - 2 tablespoons olive oil
    - 1 large onion, chopped
    - 1 carrot, grated
    - 2 cups lentils
    - 2 cups water

    Result of the task "method":
    First, the ingredients are sautéed in olive oil with onions and carrots until they're tender and fragrant, then drained and added to the lentils and water in a pot.

    Your task:
    Introduce this recipe in one sentence.
  reply: This is a simple and delicious recipe for lentil soup, featuring sautéed onion and carrot in olive oil with lentils and water.
- task: ingredients
  key: a1ee385be92aca4e63f720a9fc865eb7
  request: |
    model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    [system]
    Your role: Home cook
    Your goal: Keep recipes short
    [user]
    In one line, list five ingredients for lentil soup.
  reply: |-
    - 2 tablespoons olive oil
    - 1 large onion, chopped
    - 1 carrot, grated
    - 2 cups lentils
    - 2 cups water
- task: method
  key: b13bd57dafe1f21ebb27531b4625e910
  request: |
    model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    [system]
    Your role: Home cook
    Your goal: Keep recipes short
    [user]
    Result of the task "ingredients":
    - 2 tablespoons olive oil
    - 1 large onion, chopped
    - 1 carrot, grated
    - 2 cups lentils
    - 2 cups water

    Your task:
    In two sentences, how are these ingredients cooked?
  reply: First, the ingredients are sautéed in olive oil with onions and carrots until they're tender and fragrant, then drained and added to the lentils and water in a pot.
