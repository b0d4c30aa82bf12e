import type { z } from "zod";
import type { Command } from "../stock/commands.js";
import type { Lookups } from "../stock/lookups.js";
import type { Answer } from "../stock/model.js";
import type { Access } from "./access.js";

/** What a handler can do. Both throw a `Refusal` for a "no". */
export interface Stock {
  find: Lookups;
  /** Runs a command under the request's idempotency key. */
  run(command: Command): Promise<Answer>;
}

export interface Route<Input extends z.ZodObject = z.ZodObject> {
  method: "get" | "post" | "put";
  /** With parameters in braces, as in `/items/{sku}`. */
  path: string;
  access: Access;
  /** The fields of the path, the query string and the body together. */
  input: Input;
  handle(input: z.output<Input>, stock: Stock): Promise<object>;
}

/** Types a handler's input from its schema. */
export function route<Input extends z.ZodObject>(definition: Route<Input>): Route {
  return definition;
}
