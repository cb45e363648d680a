// The two things that the plugin asks of the default agent's model, with no tools and no history.

export class Model {
  #llm;
  #timeout;

  constructor(llm, timeout) {
    this.#llm = llm;
    this.#timeout = timeout;
  }

  /** Its answer to a turn's reading, as JSON text. */
  async read({ messages: [rules, ...messages], schema }) {
    const answer = await this.#complete({
      // Some of OpenClaw's providers drop the response format, so the prompt has the schema too.
      systemPrompt: `${rules.content}\n\nAnswer with JSON alone, in this schema: ${JSON.stringify(schema)}`,
      messages,
      responseFormat: { type: "json_schema", json_schema: { name: "reading", strict: true, schema } },
    });
    return answer.replace(/^```(?:json)?|```$/g, "");
  }

  /** The words for a message that a chart has only described. */
  word(brief) {
    const systemPrompt = "Write only one short chat message to the user, as briefed and in the brief's language.";
    return this.#complete({ systemPrompt, messages: [{ role: "user", content: brief }] });
  }

  async #complete(request) {
    const signal = AbortSignal.timeout(this.#timeout);
    const { text } = await this.#llm.complete({ ...request, signal, purpose: "turnchart" });
    if (!text.trim()) throw new Error("the model gave no answer");
    return text.trim();
  }
}
