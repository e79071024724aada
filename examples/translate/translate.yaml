# Translates every page under docs/ into French and Spanish, and writes the results under i18n/.
# When you run it again, only the parts that changed are sent to the model.
#   ditto run translate.yaml --record --model anthropic/claude-haiku-5-5
on_failure: continue # if one page fails, still translate the others
output: Done. # print this instead of every translation

tasks:
  - id: translate
    for_each: # every combination of a page and a language
      page: "{{ files('docs/**/*.md') }}"
      language: [French, Spanish]
    cache: true
    tasks:
      # Translate a page in pieces, so that an edit changes only the piece that it is in.
      - id: pieces
        for_each: "{{ item.page.text | chunks(500) }}"
        as: piece # so that `item` still means the page and the language
        prompt: |-
          Translate into {{ item.language }}. Keep the Markdown.
          Reply with only the translation, between <translation> and </translation>.

          {{ piece }}
        verify:
          # A refusal has no tags, or is far shorter than its source.
          - that: output | trim | regex_search('(?s)^<translation>.*</translation>$')
          - that: (output | length) > (piece | trim | length) / 4
    # The translated pieces, put back together without their tags.
    output: >-
      {{ tasks.pieces.joined | regex_replace('<translation>\\s*|\\s*</translation>', '') }}
    write: "i18n/{{ item.language | lower }}/{{ item.page.path }}"
