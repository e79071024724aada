on_failure: continue # a refused page stops no other
output: See i18n/ # rather than print every translation
tasks:
  - id: translate # pages of any length: ditto run translate.yaml --record --model anthropic/claude-haiku-5-5
    for_each: {page: "{{ files('docs/**/*.md') }}", language: [French, Spanish]}
    tasks:
      - id: pieces
        for_each: "{{ item.page.text | chunks(1500) }}"
        as: piece
        prompt: "Translate into {{ item.language }}. Keep the Markdown, and reply with only the translation.\n\n{{ piece }}"
        verify: [that: output | length > piece | trim | length / 4] # catches a refusal in plain words
    output: "{{ tasks.pieces.joined }}"
    write: "i18n/{{ item.language | lower }}/{{ item.page.path }}"
    cache: true
