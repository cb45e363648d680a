// A folder of JSON files, which outlive the gateway. They hold users' words, so only their owner may read them.

import fs from "node:fs";
import path from "node:path";

export class Records {
  #folder;
  #values = new Map();

  constructor(folder) {
    this.#folder = folder;
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const name of fs.readdirSync(folder).filter((each) => each.endsWith(".json")).sort()) {
      const file = path.join(folder, name);
      try {
        this.#values.set(path.basename(name, ".json"), JSON.parse(fs.readFileSync(file, "utf8")));
      } catch (error) {
        throw new Error(`${file} cannot be read (${error.name}): mend or remove it`);
      }
    }
  }

  get(name) {
    return this.#values.get(name);
  }

  /** As [name, value], in the order in which they were first set. */
  entries() {
    return [...this.#values];
  }

  /** If the disk refuses it, this throws, and the value is still kept for as long as the gateway runs. */
  set(name, value) {
    this.#values.set(name, value);
    const file = path.join(this.#folder, name);
    fs.writeFileSync(`${file}.new`, JSON.stringify(value), { mode: 0o600, flush: true });
    fs.renameSync(`${file}.new`, `${file}.json`);
  }

  delete(name) {
    this.#values.delete(name);
    fs.rmSync(path.join(this.#folder, `${name}.json`), { force: true });
  }
}
