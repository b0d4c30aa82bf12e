import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { extname } from "node:path";
import type { Response } from "express";
import { z } from "zod";
import { type Endpoint, readFields } from "../http/endpoint.js";
import { type Problem, problem } from "../http/problems.js";
import { send, sendJson } from "../http/send.js";
import { label, sku } from "../stock/fields.js";
import { check } from "../stock/inputs.js";
import { DEFAULT_SKU } from "../stock/model.js";
import type { LiveView } from "./live/live-view.js";

const LAB_TIMEOUT_MS = 3000;
const TYPES: Record<string, string> = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };
const POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'";
const CHART_FILES = new Map([
  ["uplot.js", "uplot/dist/uPlot.iife.min.js"],
  ["uplot.css", "uplot/dist/uPlot.min.css"],
]);

const item = z.object({ sku: sku.default(DEFAULT_SKU) });
const labRequest = item.extend({ action: z.enum(["rush", "kill", "freeze", "stop-redis"]), node: label.default("") });

/** The page's files hold no data, and are open: a browser does not send the fragment that carries the token. */
export function dashboardEndpoints(dashboard: LiveView, settings: { apiToken?: string; labUrl?: string }): Endpoint[] {
  return [
    { method: "get", path: "/", access: "open", serve: (_req, res) => sendFile(res, "index.html") },
    {
      method: "get",
      path: "/dashboard/page/{file}",
      access: "open",
      serve: (req, res) => sendFile(res, `${req.params.file}`),
    },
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

const noSuchFile = (): Problem => problem("not_found", "The dashboard has no such file.");

async function sendFile(res: Response, name: string): Promise<void> {
  if (!/^[a-z]+\.(html|css|js)$/.test(name)) throw noSuchFile();
  const chartFile = CHART_FILES.get(name);
  const path = chartFile ? createRequire(import.meta.url).resolve(chartFile) : new URL(`page/${name}`, import.meta.url);
  const text = await readFile(path, "utf8").catch(() => Promise.reject(noSuchFile()));
  res.setHeader("Content-Security-Policy", POLICY);
  send(res, 200, `${TYPES[extname(name)]}; charset=utf-8`, text);
}
