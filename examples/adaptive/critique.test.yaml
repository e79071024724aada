workflow: critique.yaml
cases:
  - name: the round that the critic passes is kept
    stubs:
      polish.draft: {output: A draft}
      polish.verdict: {output: {good: false, advice: Say when.}}
      polish[2].draft: {output: A better draft}
      polish[2].verdict: {output: {good: true, advice: ""}}
    expect: output == 'A better draft'
