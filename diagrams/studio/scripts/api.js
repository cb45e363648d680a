import { work } from "studio/storage.js";
import { t, translated } from "studio/words.js";

const key = new URLSearchParams(location.search).get("key") ?? "";

/**
 * Ask the server, under the unsaved edits unless `body` has others.
 * What is thrown has a message that is fit to show, and the server's own words as its `cause`.
 */
export async function call(name, body = {}) {
  let response;
  try {
    const payload = JSON.stringify({ edits: work.edits, ...body });
    response = await fetch(`/api/${name}`, { method: "POST", headers: { "X-Key": key }, body: payload });
  } catch {
    throw new Error(t`The studio's server does not answer. Start it again; nothing here is lost.`);
  }
  const answer = await response.json().catch(() => ({ error: t`The server failed; its terminal says why.` }));
  if (!response.ok) throw new Error(translated(answer.error), { cause: answer.error });
  return answer;
}
