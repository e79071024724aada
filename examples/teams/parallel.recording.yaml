# Written by ditto. Commit it with the workflow. After a merge conflict, leave it and run with --record.
format: 1
replies:
- task: notice
  key: 3b784458c29899fd743919f4a3e7dfb1
  request: |
    model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    [system]
    Your role: Event organiser
    Your goal: Keep the day simple and safe
    [user]
    Result of the task "route":
    The route should be suitable for winter, with a gentle elevation gain and minimal wind, allowing for comfortable cycling along winding roads and scenic routes, while keeping the day simple and safe.

    Result of the task "poster":
    Winter's crisp air and ice make a great choice for a charity bike ride, an excellent opportunity to raise funds for a local animal shelter or support the Olympics while promoting winter sports and adventure.

    Your task:
    Write a notice of two sentences for the town.
  reply: |-
    Result of the task "poster":
    The town will host a charity bike ride, a beautiful winter adventure that will bring joy to local residents and attract visitors from far and wide.

    Result of the task "route":
    The route should be suitable for winter, with a gentle elevation gain and minimal wind, allowing for comfortable cycling along winding roads and scenic routes, while keeping the day simple and safe.
- task: poster
  key: d0e9d71340df3b7ded7e6f9a8980dd5f
  request: |
    model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    [system]
    Your role: Promoter
    Your goal: Bring in families
    Your background: Runs the town's newsletter
    [user]
    Result of the task "season":
    Winter, with its crisp air and ice, makes a great choice for a charity bike ride. It's an excellent opportunity to raise funds for a local animal shelter or to support the Olympics, while also promoting winter sports and adventure.

    Your task:
    Write one line for the poster of a charity bike ride.
  reply: Winter's crisp air and ice make a great choice for a charity bike ride, an excellent opportunity to raise funds for a local animal shelter or support the Olympics while promoting winter sports and adventure.
- task: route
  key: e5528ed9212ca3f17a0a76ab07b7892e
  request: |
    model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    [system]
    Your role: Event organiser
    Your goal: Keep the day simple and safe
    [user]
    Result of the task "season":
    Winter, with its crisp air and ice, makes a great choice for a charity bike ride. It's an excellent opportunity to raise funds for a local animal shelter or to support the Olympics, while also promoting winter sports and adventure.

    Your task:
    In one sentence, describe a route that suits that season.
  reply: The route should be suitable for winter, with a gentle elevation gain and minimal wind, allowing for comfortable cycling along winding roads and scenic routes, while keeping the day simple and safe.
- task: season
  key: de0b9ad4de85cf21a0b824e00db24471
  request: |
    model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    [system]
    Your role: Event organiser
    Your goal: Keep the day simple and safe
    [user]
    In one sentence, pick a season for a charity bike ride and say why.
  reply: Winter, with its crisp air and ice, makes a great choice for a charity bike ride. It's an excellent opportunity to raise funds for a local animal shelter or to support the Olympics, while also promoting winter sports and adventure.
