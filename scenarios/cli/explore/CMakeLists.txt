pmusim_commands(scenarios/cli/explore pmusim_explorer)
