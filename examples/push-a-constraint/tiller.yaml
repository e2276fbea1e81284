# A person tells the lead of a new constraint, and the lead passes it to every live worker, with a receipt each.
subagents:
  - name: lead
    description: Splits a change among workers, and keeps them all to the same rules
    instructions: |
      Start one worker for each package, with mode "async", and wait for them.
      When a person gives you a new constraint, pass it on word for word with broadcast_to_subagents.
      If a worker had finished before it, continue that worker with the constraint.
  - name: worker
    description: Makes a change in one package
    can_delegate: false
    tools: [read_file, list_files, grep, edit_file]
    instructions: Change only your own package. Check what you have already done against each new constraint.
