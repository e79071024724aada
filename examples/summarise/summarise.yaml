# Summarises a PDF of any length within a context of 8,000 tokens: ditto run summarise.yaml -i pdf=report.pdf
inputs:
  pdf: {type: path, default: allotments.pdf}

tasks:
  - id: rounds # summarise the pieces of the PDF, and then those summaries, until only one is left
    repeat: {until: output | length == 1, max: 8}
    tasks:
      - id: summaries
        for_each: "{{ (previous | join('\n\n') if previous else read(inputs.pdf)) | chunks(4000) }}"
        prompt: "{{ item }}\n\nSummarise the text above in at most 150 words."
        cache: true

output: "{{ tasks.rounds.output[0] }}"
