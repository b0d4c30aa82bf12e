import { z } from "zod";
import { type Endpoint, readFields } from "../http/endpoint.js";
import { problem } from "../http/problems.js";
import { send, sendJson } from "../http/send.js";
import { label, sku } from "../stock/fields.js";
import { check } from "../stock/inputs.js";
import { DEFAULT_SKU } from "../stock/model.js";
import type { LiveView } from "./live/live-view.js";

const LAB_TIMEOUT_MS = 3000;

const item = z.object({ sku: sku.default(DEFAULT_SKU) });
const labRequest = item.extend({ action: z.enum(["rush", "kill", "freeze", "stop-redis"]), node: label.default("") });

export function dashboardEndpoints(dashboard: LiveView, settings: { apiToken?: string; labUrl?: string }): Endpoint[] {
  return [
    {
      method: "get",
      path: "/dashboard/state",
      access: settings.apiToken ? "admin" : "open",
      serve: async (req, res) => sendJson(res, 200, await dashboard.look(check(item, await readFields(req, res)).sku)),
    },
    {
      method: "post",
      path: "/dashboard/audit",
      access: "admin",
      serve: async (_req, res) => sendJson(res, 200, await dashboard.audit()),
    },
    {
      method: "post",
      path: "/dashboard/lab",
      access: "admin",
      async serve(req, res) {
        if (!settings.labUrl) throw problem("not_found", "Only `stocklock up` can break its servers.");
        const query = new URLSearchParams(check(labRequest, await readFields(req, res)));
        const headers = { authorization: req.headers.authorization ?? "" };
        const signal = AbortSignal.timeout(LAB_TIMEOUT_MS);
        const answer = await fetch(`${settings.labUrl}/?${query}`, { method: "POST", headers, signal });
        send(res, answer.status, answer.headers.get("content-type") ?? "", await answer.text());
      },
    },
  ];
}
