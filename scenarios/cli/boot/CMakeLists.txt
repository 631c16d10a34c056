pmusim_commands(scenarios/cli/boot pmusim_qemu_machine)
