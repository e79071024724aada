# The examples run on a small model that needs no key. To use another, change this line or pass --model.
model: local/HuggingFaceTB/SmolLM2-360M-Instruct
