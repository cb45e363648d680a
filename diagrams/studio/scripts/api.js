const key = new URLSearchParams(location.search).get("key") ?? "";

/** Ask the server. `body` is JSON, or a file. What is thrown has a message that is fit to show. */
export async function call(name, body = {}) {
  let response;
  try {
    const payload = body instanceof Blob ? body : JSON.stringify(body);
    response = await fetch(`/api/${name}`, { method: "POST", headers: { "X-Key": key }, body: payload });
  } catch {
    throw new Error("The studio's server does not answer. Start `turnchart studio` again; nothing here is lost.");
  }
  const answer = await response.json().catch(() => ({ error: "The server failed; its terminal says why." }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
