# At 80% of the lead's budget, the budget rule tells it, which ends its wait. It has its researcher write up.
subagents:
  - name: lead
    description: Gets the best answer that its budget buys
    tools: []
    max_tokens: 100000 # covers its subagents too
    instructions: |
      Start one researcher on the question, with mode "async" and the name "researcher", and wait for it.
      If the budget rule writes to you, call soft_cancel_task on the researcher, and wait for its write-up.
      Give the answer, and say what was not covered.
  - name: researcher
    description: Reads the workspace in depth
    can_delegate: false
    instructions: Work from the most important file to the least, so that stopping early loses little.
