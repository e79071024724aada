# Translates a folder of pages. Change one page, and pay for one.
# It needs a model that can translate: ditto run translate.yaml --model anthropic/claude-haiku-5-5
inputs:
  languages: {type: array, items: {type: string}, default: [French, Spanish]}

tasks:
  - id: translate
    for_each: {page: "{{ files('docs/**/*.md') }}", language: "{{ inputs.languages }}"}
    prompt: "Translate into {{ item.language }}. Keep the Markdown, and reply with only the translation.\n\n{{ item.page.text }}"
    write: "i18n/{{ item.language | lower }}/{{ item.page.path }}"
    cache: true
