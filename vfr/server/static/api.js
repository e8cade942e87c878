// The documented API, which is all that these pages use.

export class Refusal extends Error {}

export function address(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([key, value]) => [value].flat().map((each) => [key, each]));
  const text = new URLSearchParams(pairs.filter(([, value]) => value || value === 0)).toString();
  return text ? `${path}?${text}` : path;
}

export async function request(method, path, { query, body } = {}) {
  const isJson = body && !(body instanceof FormData);
  const how = { method, body: isJson ? JSON.stringify(body) : body, headers: isJson ? { "Content-Type": "application/json" } : {} };
  const response = await fetch(address(`/api${path}`, query), how).catch(() => {
    throw new Refusal("The server does not answer. Is “vfr serve” still running?");
  });
  if (response.ok) return response;
  const { detail, ...more } = await response.json().catch(() => ({ detail: `The server failed (${response.status}).` }));
  throw Object.assign(new Refusal(detail), more);
}

export async function call(...what) {
  const response = await request(...what);
  return response.status === 204 ? null : response.json();
}

export const get = (path, query) => call("GET", path, { query });

export function form(fields) {
  const body = new FormData();
  for (const [key, value] of Object.entries(fields)) if (value) body.append(key, value);
  return body;
}

export const portrait = (id) => `/api/appearances/${id}/portrait`;
export const enrolled = (name, like) => address("/api/people/portrait", { name, like });
