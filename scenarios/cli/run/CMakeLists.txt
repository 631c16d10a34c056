pmusim_commands(scenarios/cli/run pmusim_stepper)
