import type { z } from "zod";
import type { AnswerTo, Command } from "../stock/commands.js";
import type { Lookups } from "../stock/lookups.js";
import type { Access } from "./access.js";

/** What a handler can do. Both throw a `Refusal` for a "no". */
export interface Stock {
  find: Lookups;
  /** Runs a command under the request's idempotency key. */
  run<C extends Command>(command: C): Promise<AnswerTo<C>>;
}

export interface Route<Input extends z.ZodObject = z.ZodObject, Output = unknown> {
  method: "get" | "post" | "put";
  /** With parameters in braces, as in `/items/{sku}`. */
  path: string;
  summary: string;
  access: Access;
  /** The fields of the path, the query string and the body together. */
  input: Input;
  /** Describes the answer in /openapi.json. */
  output: z.ZodType<Output>;
  /** Of a success. Default: 200. */
  status?: number;
  handle(input: z.output<Input>, stock: Stock): Promise<NoInfer<Output>>;
}

/** Types a handler's input and output from their schemas. */
export function route<Input extends z.ZodObject, Output>(definition: Route<Input, Output>): Route {
  return definition;
}
