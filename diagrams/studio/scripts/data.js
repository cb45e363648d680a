/** What the server says of the charts. It is filled in again after an edit, and when a file changes. */
export const data = JSON.parse(document.getElementById("data").textContent);
