# Translates every page under docs/ into French and Spanish, and writes the results under i18n/.
# When you run it again, only the parts that changed are sent to the model.
#   ditto run translate.yaml --record --model anthropic/claude-haiku-5-5
on_failure: continue # if one page fails, still translate the others
output: See i18n/ # print this instead of every translation

tasks:
  - id: translate
    for_each: # every combination of a page and a language
      page: "{{ files('docs/**/*.md') }}"
      language: [French, Spanish]
    cache: true
    tasks:
      # A long page does not fit in one reply, so translate it in pieces.
      - id: pieces
        for_each: "{{ item.page.text | chunks(1500) }}"
        as: piece # so that `item` still means the page and the language
        prompt: |-
          Translate into {{ item.language }}. Keep the Markdown, and reply with only the translation.

          {{ piece }}
        verify:
          # A reply that is far shorter than its source is probably a refusal.
          - that: (output | length) > (piece | trim | length) / 4
    output: "{{ tasks.pieces.joined }}" # the translated pieces, put back together
    write: "i18n/{{ item.language | lower }}/{{ item.page.path }}"
