workflow: interview.yaml
cases:
  - name: nothing is drafted until every question has an answer
    inputs: {subject: the new booking page}
    stubs:
      prepare: {output: {questions: ["When does it open?", "Who is it for?"]}}
      interview[1]: {output: On Monday}
    expect: [status == 'blocked', tasks.draft.status == 'pending']
  - name: the draft is saved
    inputs: {subject: the new booking page}
    stubs:
      prepare: {output: {questions: ["When does it open?"]}}
      interview: {output: On Monday}
      draft: {output: Booking opens on Monday.}
    expect: ["read('announcement.md') == 'Booking opens on Monday.'"]
