// The two things that the plugin asks of the default agent's model, with no tools and no history.
// The service takes fences and thinking blocks out of the answers.

const FORMAT_REMEMBERED_MS = 3600_000;

/** The model gave no whole answer. The message is safe to log, since it holds none of the provider's words. */
class ModelFailed extends Error {
  /** `rejected` means that the provider turned the request down before it wrote anything. */
  constructor(message, rejected = false) {
    super(message);
    this.rejected = rejected;
  }
}

export class Model {
  #llm;
  #timeout;
  #taken = { index: 0, until: 0 };

  constructor(llm, timeout) {
    this.#llm = llm;
    this.#timeout = timeout;
  }

  /** Returns its answer to a reading, asked for in the strictest format that the provider takes. */
  async read({ messages: [rules, ...messages], schema }) {
    const formats = [
      { type: "json_schema", json_schema: { name: "reading", strict: true, schema } },
      { type: "json_object" },
      undefined,
    ];
    const signal = AbortSignal.timeout(this.#timeout);
    // OpenClaw hides the status, so an outage looks like a refused format. That is why a format is tried again later.
    const first = Date.now() < this.#taken.until ? this.#taken.index : 0;
    for (let index = first; ; index++) {
      try {
        const request = { systemPrompt: rules.content, messages, responseFormat: formats[index] };
        const answer = await this.#complete(request, signal);
        if (index > first) this.#taken = { index, until: Date.now() + FORMAT_REMEMBERED_MS };
        return answer;
      } catch (error) {
        if (!error.rejected || index === formats.length - 1) throw error;
      }
    }
  }

  /** Returns a draft of a message that a chart has only described. */
  write(brief) {
    const systemPrompt = "Write only one short chat message to the user, as briefed and in the brief's language.";
    const request = { systemPrompt, messages: [{ role: "user", content: brief }] };
    return this.#complete(request, AbortSignal.timeout(this.#timeout));
  }

  async #complete(request, signal) {
    const late = new Promise((resolve) => signal.addEventListener("abort", resolve));
    let answer;
    try {
      answer = await Promise.race([this.#llm.complete({ ...request, signal, purpose: "turnchart" }), late]);
    } catch (error) {
      if (!signal.aborted) throw new ModelFailed(`OpenClaw could not ask the model (${error.code ?? error.name})`);
    }
    if (signal.aborted) throw new ModelFailed(`the model did not answer within ${this.#timeout / 1000} seconds`);
    const { text, stopReason = "stop" } = answer;
    if (stopReason === "error" && !text) throw new ModelFailed("the provider answered with an error", true);
    if (stopReason !== "stop") throw new ModelFailed(`the model's answer was cut short (${stopReason})`);
    if (!text.trim()) throw new ModelFailed("the model gave no answer");
    return text;
  }
}
