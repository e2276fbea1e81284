import manifest from "@/package.json" with { type: "json" };
import { AgentError, type Connection } from "./connection";
import { InitializeReply, SessionReply } from "./wire";

/**
 * Sends ACP's `initialize`. It offers version 2, with the fields of both versions, since an agent answers in the latest
 * one that it has.
 */
export async function initialize(connection: Connection): Promise<InitializeReply> {
  const info = { name: "tiller", version: manifest.version };
  const elicitation = { form: {} };
  const reply = await connection.request("initialize", {
    protocolVersion: 2,
    info,
    capabilities: { elicitation },
    clientInfo: info,
    clientCapabilities: { elicitation, subagents: {} },
  });
  const { data } = InitializeReply.safeParse(reply);
  if (!data) throw new AgentError("gave a greeting that is not ACP's.");
  return data;
}

/** Starts a session, or takes up an earlier one. `replayed` says that the agent has played its history back. */
export async function openSession(
  connection: Connection,
  { v2, loads, resumes }: InitializeReply,
  { cwd, earlier }: { cwd: string; earlier: string | undefined },
): Promise<{ id: string; opened: SessionReply; replayed: boolean }> {
  if (earlier && !loads && !resumes)
    throw new AgentError("cannot resume a session, and its process has ended. Start a new task.");
  const method = earlier ? (loads ? "session/load" : "session/resume") : "session/new";
  const resumed = earlier && { sessionId: earlier, ...(v2 && { replayFrom: { type: "start" } }) };
  const opened = SessionReply.parse(await connection.request(method, { cwd, mcpServers: [], ...resumed }));
  const id = earlier ?? opened.sessionId;
  if (!id) throw new AgentError("started a session that has no id.");
  return { id, opened, replayed: loads || v2 };
}
