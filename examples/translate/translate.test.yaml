workflow: translate.yaml
cases:
  - name: each page is written in each language
    stubs:
      translate.pieces: {output: A translation}
      "translate[docs/index.md,French].pieces": {output: "# Bienvenue"}
    expect:
      - files('i18n/*/docs/*.md') | length == 4
      - "read('i18n/french/docs/index.md') | trim == '# Bienvenue'"
