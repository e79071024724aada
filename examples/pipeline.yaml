# This workflow needs no model. It counts the lines of each example, four at a time, and ranks them.
concurrency: 4

tasks:
  - id: count
    for_each: "{{ files('**/*.yaml') }}"
    run: [wc, -l, "{{ item.path }}"]

  - id: rank
    stdin: "{{ tasks.count.output | join('\n') }}"
    env: {TOP: 3}
    run: sort -rn | sed -n "1,${TOP}p"
    artifact: longest.txt
    safe: true  # lets `ditto test` really run this command
