// Requests to the daemon. The token is in this origin's storage and not in a cookie, which every port would be sent.

const TOKEN = "grid.token";

export class SignedOut extends Error {}

/** Trades the code in the address, if it has one, for a token. */
export async function signIn() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (!code) return;
  history.replaceState(null, "", location.pathname + location.search);
  const response = await fetch("/enter", { method: "POST", headers: { authorization: `Bearer ${code}` } });
  if (response.ok) localStorage.setItem(TOKEN, (await response.json()).token);
}

/** @param {() => void} handle Called when another tab signs in. */
export function onSignIn(handle) {
  addEventListener("storage", (event) => event.key === TOKEN && event.newValue && handle());
}

/** @param {string} path @param {unknown} [body] It is posted as JSON. */
export async function call(path, body) {
  const token = localStorage.getItem(TOKEN);
  if (!token) throw new SignedOut();
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const post = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(path, { headers, ...post });
  if (response.status !== 401) return response;
  if (localStorage.getItem(TOKEN) === token) localStorage.removeItem(TOKEN);
  throw new SignedOut();
}

/** The HTML of a view. @param {string} address @param {unknown} [body] */
export async function drawn(address, body) {
  const response = await call(`/view${address}`, body);
  if (!response.ok) throw new Error(`the daemon answered ${response.status}`);
  return response.text();
}
