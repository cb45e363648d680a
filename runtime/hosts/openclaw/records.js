// A folder of JSON files, which outlive the gateway. Only their owner may read them.

import fs from "node:fs";
import path from "node:path";

export class Records {
  #folder;

  constructor(folder) {
    this.#folder = folder;
  }

  /** Returns each as [name, value], sorted by name. */
  read() {
    const names = fs.existsSync(this.#folder) ? fs.readdirSync(this.#folder).sort() : [];
    for (const name of names.filter((each) => each.endsWith(".new"))) fs.rmSync(path.join(this.#folder, name));
    return names.filter((each) => each.endsWith(".json")).map((name) => {
      const file = path.join(this.#folder, name);
      try {
        return [path.basename(name, ".json"), JSON.parse(fs.readFileSync(file, "utf8"))];
      } catch (error) {
        throw new Error(`${file} cannot be read (${error.name}): mend or remove it`);
      }
    });
  }

  write(name, value) {
    const file = path.join(this.#folder, name);
    fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    fs.writeFileSync(`${file}.new`, JSON.stringify(value), { mode: 0o600, flush: true });
    fs.renameSync(`${file}.new`, `${file}.json`);
  }

  delete(name) {
    fs.rmSync(path.join(this.#folder, `${name}.json`), { force: true });
  }
}
