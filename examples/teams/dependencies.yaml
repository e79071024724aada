# With `dependencies`, each task runs after the tasks that it names, wherever it is listed. They still run one at a time.
inputs:
  dish: {type: string, default: lentil soup}

agents:
  cook: {role: Home cook, goal: Keep recipes short}
  editor: {role: Cookbook editor, goal: Make each recipe inviting}

tasks:
  - id: blurb
    agent: editor
    prompt: Introduce this recipe in one sentence.
    dependencies: [ingredients, method]
  - id: method
    agent: cook
    prompt: In two sentences, how are these ingredients cooked?
    dependencies: [ingredients]
  - id: ingredients
    agent: cook
    prompt: In one line, list five ingredients for {{ inputs.dish }}.

output:
  blurb: "{{ tasks.blurb.output }}"
  ingredients: "{{ tasks.ingredients.output }}"
  method: "{{ tasks.method.output }}"
