// Starts one of Tiller's own agents, tells it when its tool fails, and answers its questions with their first choice.
import { hasEnded, Tiller, type Question } from "tiller-client";

const [agent = "searcher", prompt = "Where do we retry?"] = process.argv.slice(2);
const tiller = new Tiller();
const { id } = await tiller.start({ agent, prompt });

for await (const item of tiller.stream({ task: id })) {
  if (item.type !== "event") continue;
  const { event, task } = item;
  if (hasEnded(task)) {
    if (task.id === id) break;
  } else if (event.type === "call.finished" && event.outcome === "error") {
    await tiller.steer(task.id, "If that fails again, say so and stop.");
  } else if (event.type === "question.opened") {
    const { id: question, to, choices = [] } = event.question as Question;
    if (to === "people" && choices[0]) await tiller.answer(question, choices[0]);
  }
}

const { result, error, status } = await tiller.task(id);
console.log(result ?? error ?? status);
