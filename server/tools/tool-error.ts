/** A refusal or failure whose message is meant for the model. It becomes the call's result. */
export class ToolError extends Error {}

/** Thrown by an action that finds, before it changes anything, that it would no longer do what a person approved. */
export class OutdatedApproval extends ToolError {
  constructor() {
    super("Not run: the file changed again after this call was allowed. Make the call again.");
  }
}
