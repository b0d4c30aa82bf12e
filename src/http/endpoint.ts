import express, { type Request, type Response } from "express";
import type { z } from "zod";
import type { AnswerTo, Command } from "../stock/commands.js";
import type { Lookups } from "../stock/lookups.js";
import type { ItemQueues } from "../stock/queues.js";
import { Refusal, unavailable } from "../stock/refusal.js";
import type { Access } from "./access.js";
import { readInput } from "./input.js";
import type { Route } from "./route.js";
import { sendJson } from "./send.js";

export const MAX_BODY_BYTES: number = 16 * 1024;

/** Anything that the app mounts. `key` is the idempotency key of a write. */
export interface Endpoint extends Pick<Route, "method" | "path"> {
  access: Access;
  serve(req: Request, res: Response, key: string): unknown;
}

export interface Services {
  queues: ItemQueues;
  lookups: Lookups;
  /** False until Redis and MySQL have answered and the schema is current. */
  hasStarted(): boolean;
}

const rawBody = express.raw({ type: () => true, limit: MAX_BODY_BYTES });

export async function readRequest<Schema extends z.ZodObject>(
  req: Request,
  res: Response,
  schema: Schema,
): Promise<z.output<Schema>> {
  await new Promise((resolve, reject) => rawBody(req, res, (error) => (error ? reject(error) : resolve(null))));
  return readInput(req, schema);
}

/** Serves a route of the stock: input, handler, JSON. */
export function stockEndpoint(route: Route, { queues, lookups, hasStarted }: Services): Endpoint {
  async function serve(req: Request, res: Response, key: string): Promise<void> {
    const input = await readRequest(req, res, route.input);
    if (!hasStarted()) throw unavailable("This node is still waiting for Redis or MySQL.");

    const run = async <C extends Command>(command: C) => {
      const outcome = await queues.submit(command, key, () => req.socket.destroyed);
      if (outcome instanceof Refusal) throw outcome;
      if (outcome.replayed) res.setHeader("Idempotent-Replayed", "true");
      return outcome.answer as AnswerTo<C>;
    };
    sendJson(res, route.status ?? 200, await route.handle(input, { find: lookups, run }));
  }

  return { method: route.method, path: route.path, access: route.access, serve };
}
