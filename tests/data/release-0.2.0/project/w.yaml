# Every kind of task and every wrapper. Stored runs rest on this file, so never edit it.
# Commands add their name to `log`. Each prompt has a [label], which the scripted model goes by.
# The recording was made with each commented `context` line switched on.
name: newsletter
inputs:
  edition: string
on_failure: continue
deliver:
  http: {url: "{{ secrets.SERVICE_URL }}/deliver"}

tools:
  count_words:
    description: Counts the words of a file.
    fields: {path: string}
    env: {FILE: "{{ args.path }}"}
    run: echo count_words >> log; wc -w < "$FILE"

agents:
  reader: {role: Reader, goal: Know the notes, tools: [list_files, read_file, count_words]}
  editor: {role: Editor, tools: [read_file, edit_file, write_file]}
  judge: {role: Judge}
  leader: {role: Planner}
  writer: {role: Writer, params: {temperature: 0}}

tasks:
  - id: prepare
    env: {OUT: "out/{{ inputs.edition }}"}
    run: echo prepare >> log; mkdir -p "$OUT"; echo 'price 1' > "$OUT/price.txt"; echo opened > "$OUT/ledger.txt"
  - id: brief
    value: {region: "{{ env.REGION }}", style: "{{ read('style.txt') | trim }}"}
    artifact: brief.json
  - id: stock
    http:
      url: "{{ secrets.SERVICE_URL }}/stock"
      query: {region: "{{ tasks.brief.output.region }}"}
      headers: {Authorization: "Bearer {{ secrets.SERVICE_TOKEN }}"}
  - {id: reorder, when: tasks.stock.output.crates < 5, run: echo reorder >> log}
  - {id: forecast, optional: true, value: "{{ fail('no forecast today') }}"}
  - {id: charge, recoverable: false, run: echo charge >> log; echo paid}
  - id: ledger
    value: "{{ read('out/' ~ inputs.edition ~ '/ledger.txt') }}{{ tasks.charge.output }}\n"
    write: out/{{ inputs.edition }}/ledger.txt

  # Nothing that does work is behind these two, so trying them again is no reason to repeat anything else.
  - {id: probe, parallel: true, optional: true, run: echo probe >> log; exit 1}
  - {id: translate, parallel: true, for_each: [fr, de], prompt: "[translate-{{ item }}] Translate the greeting."}

  - id: survey
    agent: reader
    prompt: "[survey] Which note is longest?"
    fields: {path: string, words: integer}
    cache: true
  # It mentions no task, so it is given the answer of `survey`.
  - {id: tone, agent: writer, prompt: "[tone] Choose a tone.", expected_output: One word., cache: true}
  # It mentions `tone`, and release 0.1.0 also gives it the answer of `survey`.
  - id: headline
    prompt: "[headline] Write a headline that is {{ tasks.tone.output }}."
    # context: []
  - id: summaries
    for_each: "{{ files('notes/*.md') }}"
    prompt: "[summary-{{ item.stem }}] Sum up: {{ item.text }}"
    cache: true
    write: out/{{ inputs.edition }}/{{ item.stem }}.txt
  - id: count
    for_each: [1, 2]
    env: {N: "{{ item }}"}
    run: echo "count-$N" >> log; echo "$N$N"
  - id: fix
    agent: editor
    prompt: "[fix] Raise the price in out/{{ inputs.edition }}/price.txt"
    context: []
    write_scope: ["out/{{ inputs.edition }}/price.txt"]
    verify:
      - that: output | length > 0
      - {run: [grep, -q, price 2, "out/{{ inputs.edition }}/price.txt"]}
      - {agent: judge, prompt: "[verdict] Is the price higher?"}
  - id: polish
    prompt: "[polish-{{ round }}] Improve: {{ previous or tasks.headline.output }}"
    context: []
    repeat: {until: round == 2, max: 3}
  - id: slogan
    prompt: "[slogan-{{ candidate }}] Write a slogan."
    context: []
    verify: [{that: "'1' not in output"}]
    best_of: {count: 3, pick: {agent: judge, prompt: "[pick] Which is best?"}}
  - {id: quiet, workflow: announce.yaml, with: {channel: staff, ask: false}}
  - id: tally
    dependencies: [quiet]
    plan:
      agent: leader
      objective: "[tally] Double each number, and add them up."
      agents: [writer]
      operations:
        double: {each: [3, 4], value: "{{ item * 2 }}"}
        total: {after: [double], value: "{{ upstream | sum }}"}

  # A run waits in here, with a cleanup owed and an approval inside each kind of container.
  - id: publish
    tasks:
      - id: stage
        run: echo stage >> log; echo stage-7
        cleanup: {env: {STAGE: "{{ output }}"}, run: echo "remove-$STAGE" >> log}
      - {id: opening, prompt: "[opening] Write an opening."}
      # It mentions `stage`, and release 0.1.0 also gives it the answer of `opening`.
      - id: notice
        prompt: "[notice] Announce {{ tasks.stage.output }}."
        # context: []
        approval: true
        write: out/{{ inputs.edition }}/notice.txt
      - id: letters
        parallel: true
        dependencies: [stage]
        for_each: [ann, bob]
        prompt: "[letter-{{ item }}] Write a letter."
        approval: true
        artifact: "{{ item }}.txt"
      - id: banner
        parallel: true
        dependencies: [stage]
        agent: editor
        prompt: "[banner] Write out/{{ inputs.edition }}/banner.txt"
        write_scope: ["out/{{ inputs.edition }}/banner.txt"]
        best_of: {count: 2, pick: fewest_changes}
        approval: true
      - id: waves
        parallel: true
        dependencies: [stage]
        repeat: {until: round == 2, max: 2}
        tasks:
          - {id: pack, env: {N: "{{ round }}"}, run: echo "pack-$N" >> log}
          - {id: ship, when: round == 2, approval: true, recoverable: false, run: echo ship >> log; echo shipped}
      - {id: loud, parallel: true, dependencies: [stage], workflow: announce.yaml, with: {channel: public, ask: true}}
      - id: print
        parallel: true
        dependencies: [stage]
        plan:
          agent: leader
          objective: "[print] Print a proof, and then the rest."
          operations:
            proof: {run: echo proof >> log}
            press: {after: [proof], approval: true, run: echo press >> log; echo printed}
      - id: published
        value:
          - "{{ tasks.notice.output }}"
          - "{{ tasks.letters.output }}"
          - "{{ tasks.banner.output }}"
          - "{{ tasks.waves.output }}"
          - "{{ tasks.loud.output }}"
          - "{{ tasks.print.output }}"
  - {id: farewell, prompt: "[farewell] Close after {{ tasks.publish.output[0] }}.", context: []}
  - id: result
    value:
      brief: "{{ tasks.brief.output }}"
      translate: "{{ tasks.translate.output }}"
      survey: "{{ tasks.survey.output }}"
      count: "{{ tasks.count.output }}"
      polish: "{{ tasks.polish.output }}"
      slogan: "{{ tasks.slogan.output }}"
      quiet: "{{ tasks.quiet.output }}"
      tally: "{{ tasks.tally.output }}"
      publish: "{{ tasks.publish.output }}"
      farewell: "{{ tasks.farewell.output }}"
