// An agent in the terminal, on `turnchart serve`. Its client is typed from the service's OpenAPI document.
//   npm install && npm run build && node agent.js MODEL [SUBJECT]
// It reads TURNCHART_TOKEN and TURNCHART_URL, and OPENAI_BASE_URL and OPENAI_API_KEY for any OpenAI-compatible model.

import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import createClient from "openapi-fetch";
import type { paths } from "./api.js";

const [model, subject = "me"] = process.argv.slice(2);
const api = createClient<paths>({
  baseUrl: process.env.TURNCHART_URL ?? "http://127.0.0.1:8765",
  headers: { authorization: `Bearer ${process.env.TURNCHART_TOKEN}` },
});

async function ok<T>(call: Promise<{ data?: T; error?: { error: string } }>): Promise<T> {
  const { data, error } = await call;
  if (data === undefined) throw new Error(error?.error);
  return data;
}

/** The model's answer, or "" if it gave none. */
async function ask(messages: object[], schema?: object): Promise<string> {
  const response_format = schema && { type: "json_schema", json_schema: { name: "reading", strict: true, schema } };
  try {
    const response = await fetch(`${process.env.OPENAI_BASE_URL ?? "https://api.openai.com/v1"}/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json", authorization: `Bearer ${process.env.OPENAI_API_KEY}` },
      body: JSON.stringify({ model, messages, response_format }),
      signal: AbortSignal.timeout(60_000),
    });
    if (!response.ok) throw new Error(`status ${response.status}`);
    return (await response.json()).choices[0].message.content ?? "";
  } catch (error) {
    console.error(`The model failed: ${error}`);
    return "";
  }
}

/** Your channel. It must throw if the text did not go out. */
async function send(text: string): Promise<void> {
  console.log(`agent: ${text}`);
}

/** Give the channel's id for the message: if this throws, call it again with the same one. */
async function handle(id: string, text: string): Promise<void> {
  const params = { path: { subject, turn: id } };
  const start = { params: { path: { subject } }, body: { id, text, tools: "none" as const } };
  const { reading } = await ok(api.POST("/v1/subjects/{subject}/turns", start));

  const answer = reading && !reading.settled ? await ask(reading.messages, reading.schema) : "";
  const report = { params, body: { answer: answer || null } };
  const { understood } = await ok(api.POST("/v1/subjects/{subject}/turns/{turn}/report", report));
  const finish = { params, body: { bring_up: understood } };
  const { brief, outgoing, ahead, handoff } = await ok(api.POST("/v1/subjects/{subject}/turns/{turn}/finish", finish));
  if (handoff) console.log(`[over to ${handoff.to}]`);

  const reply = await ask([
    { role: "system", content: brief },
    { role: "user", content: text },
  ]);
  async function sendBubbles(bubbles: typeof outgoing): Promise<void> {
    for (const bubble of bubbles) {
      // A bubble with no text was in the brief, for the model to word.
      if (bubble.text) await send([bubble.text, ...(bubble.options ?? [])].join("\n"));
      else if (!reply) throw new Error("nothing was worded");
      await ok(api.POST("/v1/subjects/{subject}/turns/{turn}/delivered", { params, body: { ids: [bubble.id] } }));
    }
  }
  try {
    await sendBubbles(outgoing.filter((bubble) => ahead.includes(bubble.id)));
    if (reply) {
      await send(reply);
      await ok(api.POST("/v1/subjects/{subject}/said", { params: { path: { subject } }, body: { text: reply } }));
    }
    await sendBubbles(outgoing.filter((bubble) => !ahead.includes(bubble.id)));
  } catch {
    await ok(api.POST("/v1/subjects/{subject}/turns/{turn}/failed", { params, body: {} }));
  }
}

/** Send what the agent says first. */
async function speakFirst(): Promise<void> {
  for (;;) {
    const [delivery] = await ok(api.POST("/v1/outbox/lease", { body: { subject, channels: ["message"] } }));
    if (!delivery) return;
    const params = { path: { delivery: delivery.id } };
    try {
      await send(delivery.text);
    } catch (error) {
      const body = { attempt: delivery.attempt, error: String(error) };
      await ok(api.POST("/v1/outbox/{delivery}/fail", { params, body }));
      continue;
    }
    await ok(api.POST("/v1/outbox/{delivery}/ack", { params, body: {} }));
  }
}

await speakFirst();
setInterval(() => speakFirst().catch(console.error), 1000).unref();
for await (const line of createInterface({ input: process.stdin })) {
  if (line.trim()) await handle(randomUUID(), line);
}
