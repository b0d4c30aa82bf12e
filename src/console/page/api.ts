const STORED_AS = "stocklock-token";

export class Refused extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

/** Moves the token from the link's fragment to this tab's storage, so that it is not on show in the address bar. */
export function takeTokenFromLink(): void {
  const token = /^#(?:token=)?(.+)$/.exec(location.hash)?.[1];
  if (!token) return;
  setToken(decodeURIComponent(token.replace(/%(?![\da-f]{2})/gi, "%25")));
  history.replaceState(null, "", location.pathname + location.search);
}

export function setToken(token: string): void {
  sessionStorage.setItem(STORED_AS, token.trim().replace(/[^!-~]/g, "?"));
}

export function hasToken(): boolean {
  return !!sessionStorage.getItem(STORED_AS);
}

export async function call<Answer>(
  method: string,
  path: string,
  fields: Record<string, string> = {},
  timeoutMs = 20_000,
): Promise<Answer> {
  const response = await fetch(`${path}?${new URLSearchParams(fields)}`, {
    method,
    headers: hasToken() ? { authorization: `Bearer ${sessionStorage.getItem(STORED_AS)}` } : {},
    signal: AbortSignal.timeout(timeoutMs),
  });
  const answer = await response.json();
  if (response.ok) return answer;
  const isWrongToken = response.status === 401 && hasToken();
  if (isWrongToken) sessionStorage.removeItem(STORED_AS);
  throw new Refused(response.status, isWrongToken ? "That is not the admin token." : answer.detail);
}
