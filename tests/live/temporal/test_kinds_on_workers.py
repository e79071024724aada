from support.both_engines import borrowed

globals().update(borrowed("commands", "http", "prompts", "tools", "mcp", "fan_out", "adapting", "leader"))
globals().update(borrowed("confinement", "budget", "cleanup"))
