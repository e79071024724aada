# Translates pages of any length. Change a paragraph and pay for its piece; correct a translation and it stays.
# It needs a model that can translate: ditto run translate.yaml --record --model anthropic/claude-haiku-5-5
tasks:
  - id: translate
    for_each: {page: "{{ files('docs/**/*.md') }}", language: [French, Spanish]}
    tasks:
      - id: pieces
        for_each: "{{ item.page.text | chunks(1500) }}"
        as: piece
        prompt: "Translate into {{ item.language }}. Keep the Markdown, and reply with only the translation.\n\n{{ piece }}"
    output: "{{ tasks.pieces.joined }}"
    write: "i18n/{{ item.language | lower }}/{{ item.page.path }}"
    cache: true
