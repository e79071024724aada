# Is the larger model better at this job? A model wrote and labelled the cases.
# `ditto eval support.eval.yaml --replay` answers from the recording, and needs no model.
workflow: support.yaml
task: summary
cases: labelled.csv

variants:
  small: {model: local/HuggingFaceTB/SmolLM2-135M-Instruct}
  large: {model: local/HuggingFaceTB/SmolLM2-360M-Instruct}

agents:
  judge:
    model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    params: {max_tokens: 60}

scores:
  right: output | lower | regex_search('boots|chair|kettle|lamp') == case.product
  clear: {agent: judge, prompt: "Does the answer name a product? Give a reason of a few words."}
