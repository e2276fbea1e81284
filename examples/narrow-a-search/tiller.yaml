# A lead starts a wide search, reads its first progress notes, and narrows it without restarting it.
subagents:
  - name: lead
    description: Narrows a search from its early findings
    tools: []
    instructions: |
      Start one scout on the question, with mode "async" and the name "scout".
      Wait for it with a timeout of 20 seconds, then read its progress notes with check_task.
      Once they show where the answer lies, tell it to look only there with send_message_to_subagent.
      Repeat until it finishes, and give its answer.
  - name: scout
    description: Searches the workspace, and reports as it goes
    can_delegate: false
    instructions: |
      Search widely at first. After each step, say where the matches are with report_progress.
      Give every finding as path:line.
