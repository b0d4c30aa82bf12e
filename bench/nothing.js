// A node whose Express handler does nothing: the most that nginx and three nodes can answer here.
import express from "express";
import { listen } from "../dist/http/server.js";

const app = express().disable("x-powered-by").disable("etag");
app.post("/stock/decrement", (_req, res) => res.json({}));
app.get("/actuator/health/readiness", (_req, res) => res.json({}));
await listen(app, { host: process.env.HOST, port: Number(process.env.PORT) });
