# Run this each night. It asks only about posts that moods.csv lacks, or that failed before.
tasks:
  - id: done
    value: "{{ load('moods.csv', default=[]) | rejectattr('error') | map(attribute='id') | list }}"
  - id: rate
    for_each: "{{ load('posts.csv') | rejectattr('id', 'in', tasks.done.output) | list }}"
    prompt: "What is the mood of this post?\n\n{{ item.text }}"
    fields: {mood: {enum: [happy, neutral, unhappy]}}
    on_failure: continue
  - id: save
    value: "{{ tasks.rate.table }}"
    write: {path: moods.csv, merge: id}
    join: settled # also on a night when every new post fails
