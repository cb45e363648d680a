// The turnchart service: a process of the plugin's own, or one that runs elsewhere.

import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const RESTART_MS = 5_000;

/** The service found the call itself wrong, so making it again cannot help. */
export class Refused extends Error {}

export function pathOf(...parts) {
  return `/v1/${parts.map((part) => encodeURIComponent(part.toWellFormed())).join("/")}`;
}

export class Service {
  #settings;
  #timeout;
  #log;
  #url;
  #token;
  #child;
  #restart;
  #starting;

  constructor(settings, timeout, log) {
    this.#settings = settings;
    this.#timeout = timeout;
    this.#log = log;
    this.#url = settings.url?.replace(/\/+$/, "");
    this.#token = settings.token ?? randomBytes(24).toString("hex");
  }

  start() {
    const { command, config } = this.#settings;
    if (!command) return;
    const flags = ["serve", "--host", "127.0.0.1", "--port", "0", "--no-timers", "--watch-stdin"];
    const env = { ...process.env, TURNCHART_TOKEN: this.#token, ...(config && { TURNCHART_CONFIG: config }) };
    const child = spawn(command[0], [...command.slice(1), ...flags], { env });
    this.#child = child;
    const { promise, resolve } = Promise.withResolvers();
    this.#starting = Promise.race([promise, sleep(this.#timeout, undefined, { ref: false })]);
    createInterface(child.stdout).once("line", (line) => resolve((this.#url = line.match(/"url": ?"(.+?)"/)?.[1])));
    createInterface(child.stderr).on("line", (line) => this.#log.warn(line));
    child.on("error", (error) => this.#log.error(`the service cannot be started: ${error.message}`));
    child.on("close", () => {
      resolve((this.#url = undefined));
      if (this.#child !== child) return;
      this.#child = undefined;
      this.#restart = setTimeout(() => this.start(), RESTART_MS);
    });
  }

  async stop() {
    clearTimeout(this.#restart);
    const child = this.#child;
    this.#child = undefined;
    if (child?.kill()) await once(child, "close");
  }

  async call(path, body, method = "POST") {
    await this.#starting;
    if (!this.#url) throw new Error("the service is not running");
    const response = await fetch(this.#url + path, {
      method,
      headers: { authorization: `Bearer ${this.#token}`, "content-type": "application/json" },
      body: JSON.stringify(body),
      redirect: "error",
      signal: AbortSignal.timeout(this.#timeout),
    });
    const answer = await response.json();
    if (response.ok) return answer;
    const Failure = [400, 404, 413].includes(response.status) ? Refused : Error;
    // The error of a chart that failed may quote the user, and this one is logged.
    const cause = response.status === 500 ? "see its log" : answer.error;
    throw Object.assign(new Failure(`the service answered ${response.status}: ${cause}`), { status: response.status });
  }
}
