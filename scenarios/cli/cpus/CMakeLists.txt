pmusim_commands(scenarios/cli/cpus)
