// A scripted model behind OpenAI's chat API. It logs each request, and reads a message as readings.json says.

import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";

const [folder, port] = process.argv.slice(2);

/** The first plain choice is the one that says that nothing happened, unless there is a "none". */
function fill(schema, given) {
  if (schema.type === "boolean") return given ?? false;
  if (typeof given === "object") return given;
  const plain = (schema.anyOf ?? [schema]).at(-1);
  const choices = plain.enum ?? plain.properties.did.enum;
  const choice = given ?? (choices.includes("none") ? "none" : choices[0]);
  return plain.enum ? choice : { did: choice };
}

function answer({ messages, response_format: format }) {
  if (!format) return "(the agent's words)";
  const readings = JSON.parse(fs.readFileSync(path.join(folder, "readings.json"), "utf8"));
  const asked = JSON.stringify(messages.at(-1).content);
  const reading = Object.entries(readings).findLast(([text]) => asked.includes(text))?.[1] ?? {};
  if (typeof reading === "string") return reading;
  const questions = Object.entries(format.json_schema.schema.properties);
  return JSON.stringify(Object.fromEntries(questions.map(([name, schema]) => [name, fill(schema, reading[name])])));
}

http
  .createServer(async (request, response) => {
    const body = await json(request);
    fs.appendFileSync(path.join(folder, "requests.jsonl"), `${JSON.stringify(body)}\n`);
    const chunk = (choice) => `data: ${JSON.stringify({ id: "1", model: body.model, choices: [{ index: 0, ...choice }] })}\n\n`;
    response.setHeader("content-type", "text/event-stream");
    response.write(chunk({ delta: { role: "assistant", content: answer(body) } }));
    response.end(`${chunk({ delta: {}, finish_reason: "stop" })}data: [DONE]\n\n`);
  })
  .listen(Number(port), "127.0.0.1");
