// Requests to the daemon. The token is in this origin's storage and not in a cookie, which every port would be sent.

const TOKEN = "grid.token";

/** Set once the daemon has gone, since any program may then take its port. */
let isInDoubt = false;

export class SignedOut extends Error {}

export function doubtDaemon() {
  isInDoubt = true;
}

/** @param {string} text */
async function digest(text) {
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Only the daemon that gave the token knows its digest. @param {string} token */
async function requireProof(token) {
  const [known, nonce] = [await digest(token), crypto.randomUUID()];
  const response = await fetch(`/prove/${await digest(known)}/${nonce}`, { redirect: "error" });
  if (response.status === 401) throw new SignedOut();
  if ((await response.text()) !== (await digest(`${nonce} ${known}`))) throw new TypeError("this is not the daemon");
  isInDoubt = false;
}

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
  if (isInDoubt) await requireProof(token);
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
