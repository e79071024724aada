# Adds the mood of each new post to moods.csv. Run it each night: posts that already have a mood are skipped.
tasks:
  - id: done
    value: "{{ load('moods.csv', key='id', default=[]) | selectattr('mood', 'defined') | selectattr('mood') | map(attribute='id') | list }}"
  - id: rate
    for_each: "{{ load('posts.csv') | rejectattr('id', 'in', tasks.done.output) | list }}"
    prompt: "What is the mood of this post?\n\n{{ item.text }}"
    fields: {mood: {enum: [happy, neutral, unhappy]}}
    on_failure: continue
    cache: true # if the merge fails, the next night does not pay again
  - id: save
    value: "{{ tasks.rate.table }}"
    write: {path: moods.csv, merge: id}
    join: settled # run even if every new post failed
