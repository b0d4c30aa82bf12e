import { StocklockError } from "../../client/index.js";
import { InputError } from "./errors.js";
import { SERVICE_URL, token } from "./session.js";

/** A plain link cannot carry the token. The file is saved only once all of it has arrived. */
export async function download(path: string, fields: Record<string, string>, fileName: string): Promise<void> {
  const url = new URL(`${path}?${new URLSearchParams(fields)}`, SERVICE_URL);
  const brokenOff = (): never => {
    throw new InputError("The download was interrupted, so nothing was saved. Try again.");
  };
  const response = await fetch(url, { headers: { authorization: `Bearer ${token.value}` } }).catch(brokenOff);
  if (!response.ok) throw new StocklockError(await response.json().catch(brokenOff));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob().catch(brokenOff));
  link.download = fileName;
  link.click();
  URL.revokeObjectURL(link.href);
}
