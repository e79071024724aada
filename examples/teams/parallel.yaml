# A task with `parallel: true` runs alongside the others. Here, the poster is drafted while the route is planned.
inputs:
  event: {type: string, default: a charity bike ride}

agents:
  organiser: {role: Event organiser, goal: Keep the day simple and safe}
  promoter: {role: Promoter, goal: Bring in families, background: Runs the town's newsletter}

tasks:
  - id: season
    agent: organiser
    prompt: In one sentence, pick a season for {{ inputs.event }} and say why.
  - id: route
    agent: organiser
    prompt: In one sentence, describe a route that suits that season.
    dependencies: [season]
  - id: poster
    agent: promoter
    prompt: Write one line for the poster of {{ inputs.event }}.
    dependencies: [season]
    parallel: true
  - id: notice
    agent: organiser
    prompt: Write a notice of two sentences for the town.
    dependencies: [route, poster]
