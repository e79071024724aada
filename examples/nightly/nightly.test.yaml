workflow: nightly.yaml
cases:
  - name: every post gets a row
    stubs:
      rate: {output: {mood: happy}}
    expect:
      - load('moods.csv') | map(attribute='id') | list == load('posts.csv') | map(attribute='id') | list
