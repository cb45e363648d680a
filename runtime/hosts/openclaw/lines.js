/** Runs the jobs of one key in turn, and those of different keys side by side. */
export class Lines {
  #last = new Map();

  run(key, job) {
    const result = (this.#last.get(key) ?? Promise.resolve()).then(job);
    const leave = () => this.#last.get(key) === last && this.#last.delete(key);
    const last = result.then(leave, leave);
    this.#last.set(key, last);
    return result;
  }
}
